; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(double %arg, ptr %out) {
  %lg2 = call double @llvm.nvvm.lg2.approx.d(double %arg)
  store double %lg2, ptr %out, align 8
  ret void
}

declare double @llvm.nvvm.lg2.approx.d(double)
