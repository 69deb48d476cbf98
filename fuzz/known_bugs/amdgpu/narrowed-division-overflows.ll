; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0000ffff
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %arg, ptr addrspace(1) %out) {
  %ashr = ashr i32 %arg, 16
  %sdiv = sdiv i32 -32768, %ashr
  store i32 %sdiv, ptr addrspace(1) %out, align 4
  ret void
}
