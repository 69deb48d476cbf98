; WARPSMITH: --arch gfx90a -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:00040000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg) {
  %ashr = ashr i32 %arg, 9
  %udiv = udiv i32 -1, %ashr
  store i32 %udiv, ptr addrspace(1) %out, align 4
  ret void
}
