; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:813f
; WARPSMITH: --arg hex:813f

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %arg, bfloat %arg1) {
  %fmul = fmul contract bfloat %arg, %arg1
  %fsub = fsub bfloat %arg, %fmul
  %fmul1 = fmul nsz contract bfloat %fsub, 0xRBF80
  store bfloat %fmul1, ptr %out, align 2
  ret void
}
