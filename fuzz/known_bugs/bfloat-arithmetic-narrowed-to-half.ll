; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:8147
; WARPSMITH: --arg hex:8047

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %a, bfloat %b) {
  %x = fpext bfloat %a to float
  %y = fpext bfloat %b to float
  %difference = fsub float %x, %y
  %narrow = fptrunc float %difference to half
  store half %narrow, ptr %out, align 2
  ret void
}
