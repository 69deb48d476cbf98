; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i1 %arg, ptr addrspace(1) %out) {
  %sext = sext i1 %arg to i2
  %mul = mul i2 %sext, -1
  %lshr = lshr i2 %mul, 1
  store i2 %lshr, ptr addrspace(1) %out, align 1
  ret void
}
