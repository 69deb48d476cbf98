; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:ffc2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %arg) {
  %fsub = fsub ninf bfloat %arg, 0xR3F80
  %fmul = fmul contract bfloat %fsub, 0xR3FDA
  store bfloat %fmul, ptr %out, align 2
  ret void
}
