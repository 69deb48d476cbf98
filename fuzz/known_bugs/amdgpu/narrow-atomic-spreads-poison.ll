; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:00d8
; WARPSMITH: --arg hex:aa00

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %a, i16 %b) {
  %mul = mul nuw i16 %a, %b
  %old = atomicrmw or ptr addrspace(1) %out, i16 %mul monotonic, align 2
  ret void
}
