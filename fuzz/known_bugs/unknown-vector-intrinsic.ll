; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(<2 x bfloat> %arg, <2 x bfloat> %arg1, <2 x bfloat> %arg2, ptr %p) {
  %fma = call <2 x bfloat> @llvm.nvvm.fma.rn.ftz.bf16x2(<2 x bfloat> %arg2, <2 x bfloat> %arg1, <2 x bfloat> %arg)
  store <2 x bfloat> %fma, ptr %p, align 4
  ret void
}

declare <2 x bfloat> @llvm.nvvm.fma.rn.ftz.bf16x2(<2 x bfloat>, <2 x bfloat>, <2 x bfloat>)
