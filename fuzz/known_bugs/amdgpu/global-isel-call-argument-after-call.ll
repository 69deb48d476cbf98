; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define void @f(i1 %arg) {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @f(i1 false)
  %load = load double, ptr addrspace(1) %in, align 8
  %fptrunc = fptrunc double %load to half
  store half %fptrunc, ptr addrspace(1) %out, align 2
  ret void
}
