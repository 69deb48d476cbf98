; WARPSMITH: --arch sm_100 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i32 %arg, i32 %arg1, ptr %out) {
  %umul = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %arg, i32 %arg1)
  store { i32, i1 } %umul, ptr %out, align 4
  ret void
}

declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)
