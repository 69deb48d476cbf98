; WARPSMITH: --arch gfx1100 --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i5> %arg) {
  %sext = sext <4 x i5> %arg to <4 x i32>
  store <4 x i32> %sext, ptr addrspace(1) %out, align 16
  ret void
}
