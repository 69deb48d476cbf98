; WARPSMITH: --arch gfx1100 --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:ba000000
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(<2 x half> %arg, ptr addrspace(1) %out) {
  %fneg = fneg <2 x half> %arg
  %fpext = fpext <2 x half> %fneg to <2 x float>
  store <2 x float> %fpext, ptr addrspace(1) %out, align 8
  ret void
}
