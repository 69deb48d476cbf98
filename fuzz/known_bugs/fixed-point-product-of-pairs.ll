; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <2 x i16> %arg, <2 x i16> %arg1) {
  %smul = call <2 x i16> @llvm.smul.fix.v2i16(<2 x i16> %arg1, <2 x i16> %arg, i32 15)
  store <2 x i16> %smul, ptr %out, align 4
  ret void
}

declare <2 x i16> @llvm.smul.fix.v2i16(<2 x i16>, <2 x i16>, i32)
