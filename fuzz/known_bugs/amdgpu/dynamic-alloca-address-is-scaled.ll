; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg hex:06000000
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, i32 %arg1, i32 %arg2) {
  %alloca = alloca i32, i32 %arg1, align 4, addrspace(5)
  %gep = getelementptr i32, ptr addrspace(5) %alloca, i32 %arg
  store i32 %arg2, ptr addrspace(5) %gep, align 4
  %gep1 = getelementptr i32, ptr addrspace(5) %alloca, i64 1
  %load = load i32, ptr addrspace(5) %gep1, align 4
  store i32 %load, ptr addrspace(1) %out, align 4
  ret void
}
