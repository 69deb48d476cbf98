; WARPSMITH: --arch sm_75 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:ba41
; WARPSMITH: --arg hex:4040

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %arg, bfloat %arg1) {
  %fma = call bfloat @llvm.fma.bf16(bfloat %arg1, bfloat %arg, bfloat 0xR8001)
  store bfloat %fma, ptr %out, align 2
  ret void
}

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
