; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:ffff0000000000000000000000000000
; WARPSMITH: --arg zeros:16

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(<4 x i32> %arg, ptr addrspace(1) %out) {
  %sext = sext <4 x i32> %arg to <4 x i127>
  %shufflevector = shufflevector <4 x i127> %sext, <4 x i127> %sext, <4 x i32> <i32 6, i32 5, i32 4, i32 3>
  %trunc = trunc <4 x i127> %shufflevector to <4 x i32>
  store <4 x i32> %trunc, ptr addrspace(1) %out, align 16
  ret void
}
