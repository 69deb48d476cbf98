; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:01001018

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg) {
  %sitofp = sitofp i32 %arg to bfloat
  store bfloat %sitofp, ptr addrspace(1) %out, align 2
  ret void
}
