; WARPSMITH: --arch gfx950 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:c9
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %arg, i8 %arg1, i8 %arg2) {
  %and = and i8 %arg2, %arg1
  %xor = xor i8 %arg, %and
  %or = or i8 %xor, %and
  %xor1 = xor i8 %xor, %or
  store i8 %xor1, ptr addrspace(1) %out, align 1
  ret void
}
