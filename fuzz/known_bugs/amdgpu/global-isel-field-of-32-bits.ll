; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg hex:000000ff
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %arg, i32 %arg1, ptr addrspace(1) %out) {
  %sdiv = sdiv i32 %arg1, %arg
  %zext = zext i32 %sdiv to i64
  %shl = shl i64 %zext, 6
  %lshr = lshr i64 %shl, 32
  store i64 %lshr, ptr addrspace(1) %out, align 8
  ret void
}
