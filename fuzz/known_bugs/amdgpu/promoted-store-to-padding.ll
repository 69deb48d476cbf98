; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:03000000
; WARPSMITH: --arg zeros:16

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, <3 x i32> %arg1) {
  %alloca = alloca <3 x i32>, align 16, addrspace(5)
  store <3 x i32> %arg1, ptr addrspace(5) %alloca, align 16
  %gep = getelementptr i32, ptr addrspace(5) %alloca, i32 %arg
  store i32 7, ptr addrspace(5) %gep, align 4
  %load = load i32, ptr addrspace(5) %alloca, align 4
  store i32 %load, ptr addrspace(1) %out, align 4
  ret void
}
