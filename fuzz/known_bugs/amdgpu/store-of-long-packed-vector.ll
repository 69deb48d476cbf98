; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:96

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store <32 x i17> <i17 0, i17 0, i17 0, i17 0, i17 0, i17 0, i17 0, i17 0, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1, i17 -1>, ptr addrspace(1) %out, align 128
  ret void
}
