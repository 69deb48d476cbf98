; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(<2 x i8> %arg, ptr addrspace(1) %out) {
  %trunc = trunc <2 x i8> %arg to <2 x i7>
  store <2 x i7> %trunc, ptr addrspace(1) %out, align 2
  ret void
}
