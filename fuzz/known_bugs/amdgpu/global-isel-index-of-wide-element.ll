; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg hex:10af3c7c52faa07f0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %out1, i32 %arg, <8 x i64> %arg1, i32 %arg2) {
  store i32 %arg2, ptr addrspace(1) %out, align 4
  %extractelement = extractelement <8 x i64> %arg1, i32 %arg
  store i64 %extractelement, ptr addrspace(1) %out1, align 8
  ret void
}
