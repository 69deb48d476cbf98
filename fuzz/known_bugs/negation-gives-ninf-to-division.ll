; WARPSMITH: --arch sm_80 -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg hex:5c5c5c5c
; WARPSMITH: --arg hex:0000803f

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %arg) {
  %fdiv = fdiv float %arg, 0xFFF0000000000000
  %fneg = fneg ninf float %fdiv
  store float %fneg, ptr %out, align 4
  ret void
}
