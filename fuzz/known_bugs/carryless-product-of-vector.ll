; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:3
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <3 x i8> %arg) {
  %clmul = call <3 x i8> @llvm.clmul.v3i8(<3 x i8> %arg, <3 x i8> <i8 0, i8 0, i8 1>)
  store <3 x i8> %clmul, ptr %out, align 4
  ret void
}

declare <3 x i8> @llvm.clmul.v3i8(<3 x i8>, <3 x i8>)
