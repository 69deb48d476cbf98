; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg zeros:16

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <3 x i32> %arg) {
  %udiv = call <3 x i32> @llvm.udiv.fix.v3i32(<3 x i32> %arg, <3 x i32> <i32 1, i32 3, i32 1>, i32 0)
  store <3 x i32> %udiv, ptr %out, align 16
  ret void
}

declare <3 x i32> @llvm.udiv.fix.v3i32(<3 x i32>, <3 x i32>, i32)
