; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:01

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, i1 %arg) {
entry:
  br label %bb
bb:
  %phi = phi ptr [ null, %entry ]
  br i1 %arg, label %bb2, label %bb1
bb1:
  br label %bb2
bb2:
  %phi1 = phi ptr [ %in, %bb ], [ %phi, %bb1 ]
  %load = load i8, ptr %phi1, align 2
  ret void
}
