; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:5c
; WARPSMITH: --arg hex:03

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %arg) {
  %alloca = alloca ptr, align 8, addrspace(5)
  %alloca1 = alloca i8, i8 %arg, align 4, addrspace(5)
  store i8 44, ptr addrspace(5) %alloca1, align 1
  %addrspacecast = addrspacecast ptr addrspace(5) %alloca1 to ptr
  store ptr %addrspacecast, ptr addrspace(5) %alloca, align 8
  %load = load ptr, ptr addrspace(5) %alloca, align 8
  %load1 = load i8, ptr %load, align 1
  store i8 %load1, ptr addrspace(1) %out, align 1
  ret void
}
