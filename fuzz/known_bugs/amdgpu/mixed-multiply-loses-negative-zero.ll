; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %arg, float %arg1) {
  %fmul = fmul float %arg, %arg1
  %fptrunc = fptrunc float %fmul to half
  %fneg = fneg half %fptrunc
  store half %fneg, ptr addrspace(1) %out, align 2
  ret void
}
