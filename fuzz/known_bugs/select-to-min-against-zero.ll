; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:00000080

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %x) {
  %negative = fcmp olt float %x, 0.0
  %select = select i1 %negative, float %x, float 0.0
  store float %select, ptr %out, align 4
  ret void
}
