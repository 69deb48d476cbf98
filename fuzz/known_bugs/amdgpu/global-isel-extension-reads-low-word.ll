; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:1000000000000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in) {
  %x = load i64, ptr %in, align 8
  %left = shl i64 %x, 24
  %field = ashr i64 %left, 24
  store i64 %field, ptr addrspace(1) %out, align 8
  ret void
}
