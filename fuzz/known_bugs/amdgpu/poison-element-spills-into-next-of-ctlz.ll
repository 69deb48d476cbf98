; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0079
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(<2 x i8> %arg, ptr addrspace(1) %out) {
  %ctlz = call <2 x i8> @llvm.ctlz.v2i8(<2 x i8> %arg, i1 true)
  store <2 x i8> %ctlz, ptr addrspace(1) %out, align 2
  ret void
}

declare <2 x i8> @llvm.ctlz.v2i8(<2 x i8>, i1)
