; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0000803f

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %x) {
  %quotient = fdiv float %x, 0.0
  %negated = fneg nnan nsz float %quotient
  store float %negated, ptr %out, align 4
  ret void
}
