; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:0102
; WARPSMITH: --arg hex:0304

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in, <2 x i8> %arg) {
  %masked = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %in, i32 32, <2 x i1> <i1 false, i1 true>, <2 x i8> %arg)
  store <2 x i8> %masked, ptr %out, align 2
  ret void
}

declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
