; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:0000004700000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x float> %arg) {
  %fptoui = fptoui <2 x float> %arg to <2 x i8>
  store <2 x i8> %fptoui, ptr addrspace(1) %out, align 2
  ret void
}
