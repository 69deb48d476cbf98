; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:00000000000000003f00000000000000
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %arg, <2 x i64> %arg1, i64 %arg2) {
  %alloca = alloca [2 x i64], align 8, addrspace(5)
  store <2 x i64> %arg1, ptr addrspace(5) %alloca, align 8
  %and = and i64 %arg2, 1
  %gep = getelementptr i64, ptr addrspace(5) %alloca, i64 %and
  store i64 %arg, ptr addrspace(5) %gep, align 8
  %load = load <2 x i64>, ptr addrspace(5) %alloca, align 8
  store <2 x i64> %load, ptr addrspace(1) %out, align 16
  ret void
}
