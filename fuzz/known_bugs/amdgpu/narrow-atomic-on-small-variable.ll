; WARPSMITH: --arch gfx90a -O3 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:10

target triple = "amdgcn-amd-amdhsa"

@g = addrspace(3) global i8 undef, align 1

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %arg) {
  store i8 %arg, ptr addrspace(3) @g, align 1
  %addrspacecast = addrspacecast ptr addrspace(3) @g to ptr
  %atomicrmw = atomicrmw uinc_wrap ptr %addrspacecast, i8 %arg monotonic, align 1
  %load = load i8, ptr addrspace(3) @g, align 1
  store i8 %load, ptr addrspace(1) %out, align 1
  ret void
}
