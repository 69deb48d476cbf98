; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:7f3f
; WARPSMITH: --arg hex:31bf

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %arg, bfloat %arg1) {
  %fmul = fmul bfloat %arg, %arg1
  %fneg = fneg bfloat %fmul
  %fsub = fsub contract bfloat 0xR3F80, %fneg
  store bfloat %fsub, ptr %out, align 2
  ret void
}
