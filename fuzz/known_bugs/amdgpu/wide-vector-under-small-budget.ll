; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:128

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <16 x i64> %arg, ptr addrspace(1) %in, <16 x i64> %arg1) "amdgpu-waves-per-eu"="8,8" {
  %add = add <16 x i64> %arg, %arg1
  %load = load i8, ptr addrspace(1) %in, align 1
  %extractelement = extractelement <16 x i64> %add, i8 %load
  store i64 %extractelement, ptr addrspace(1) %out, align 8
  ret void
}
