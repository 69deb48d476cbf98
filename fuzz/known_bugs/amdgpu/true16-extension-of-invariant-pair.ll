; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in) {
  %load = load <2 x i16>, ptr %in, align 4, !invariant.load !{}
  %sext = sext <2 x i16> %load to <2 x i64>
  store <2 x i64> %sext, ptr addrspace(1) %out, align 16
  ret void
}
