; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:0000de3f

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %arg) {
  %fptoui = fptoui float %arg to i1
  store i1 %fptoui, ptr addrspace(1) %out, align 1
  ret void
}
