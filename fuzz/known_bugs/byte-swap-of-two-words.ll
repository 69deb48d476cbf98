; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:0100000002000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <2 x i32> %x) {
  %bswap = call <2 x i32> @llvm.bswap.v2i32(<2 x i32> %x)
  store <2 x i32> %bswap, ptr %out, align 8
  ret void
}

declare <2 x i32> @llvm.bswap.v2i32(<2 x i32>)
