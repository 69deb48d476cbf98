; WARPSMITH: --arch gfx1200 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %arg, ptr addrspace(1) %in) {
  %load = load half, ptr addrspace(1) %in, align 2
  %fma = call half @llvm.fma.f16(half %load, half %arg, half 0xH4100)
  store half %fma, ptr addrspace(1) %out, align 2
  ret void
}

declare half @llvm.fma.f16(half, half, half)
