; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(bfloat %arg, bfloat %arg1, bfloat %arg2, ptr %out) {
  %fma = call bfloat @llvm.nvvm.fma.rn.ftz.sat.bf16(bfloat %arg2, bfloat %arg, bfloat %arg1)
  store bfloat %fma, ptr %out, align 2
  ret void
}

declare bfloat @llvm.nvvm.fma.rn.ftz.sat.bf16(bfloat, bfloat, bfloat)
