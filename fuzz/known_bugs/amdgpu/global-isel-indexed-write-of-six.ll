; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %in, ptr addrspace(1) %out, i32 %arg) {
  %alloca = alloca [6 x ptr], align 8, addrspace(5)
  %gep = getelementptr ptr, ptr addrspace(5) %alloca, i32 %arg
  store ptr %in, ptr addrspace(5) %gep, align 8
  %load = load ptr, ptr addrspace(5) %alloca, align 8
  %ptrtoint = ptrtoint ptr %load to i8
  store i8 %ptrtoint, ptr addrspace(1) %out, align 1
  ret void
}
