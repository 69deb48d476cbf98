; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:44d6
; WARPSMITH: --arg hex:6055

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, bfloat %arg, bfloat %arg1) {
  %fma = call bfloat @llvm.fma.bf16(bfloat %arg1, bfloat %arg, bfloat 0xR4040)
  store bfloat %fma, ptr addrspace(1) %out, align 2
  ret void
}

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
