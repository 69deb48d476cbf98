; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:07000000
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:01000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out, i32 %n) {
entry:
  br label %bb

bb:
  %phi = phi ptr [ null, %entry ]
  %icmp = icmp sgt i32 %n, 0
  br i1 %icmp, label %bb2, label %bb1

bb1:
  br label %bb2

bb2:
  %phi1 = phi ptr [ %in, %bb ], [ %phi, %bb1 ]
  %load = load i32, ptr %phi1, align 4
  store i32 %load, ptr %out, align 4
  ret void
}
