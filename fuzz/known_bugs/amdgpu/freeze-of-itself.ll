; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:12

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %arg, i16 %arg1, ptr addrspace(1) %out1) {
  %insertelement = insertelement <5 x i16> poison, i16 %arg1, i32 0
  %extractelement = extractelement <5 x i16> %insertelement, i16 %arg
  store <5 x i16> %insertelement, ptr addrspace(1) %out1, align 16
  store i16 %extractelement, ptr addrspace(1) %out, align 2
  ret void
}
