; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg hex:9d000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr noalias %in, ptr %out, i1 %arg, i32 %arg1) {
entry:
  store i32 %arg1, ptr %out, align 4
  br i1 %arg, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi ptr [ %out, %entry ], [ %in, %bb ]
  %load = load i32, ptr %phi, align 4
  store i32 %load, ptr %out, align 4
  ret void
}
