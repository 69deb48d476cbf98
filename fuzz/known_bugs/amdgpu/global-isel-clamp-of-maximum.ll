; WARPSMITH: --arch gfx1200 --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(float %arg, float %arg1, ptr addrspace(1) %out) {
  %maximum = call float @llvm.maximum.f32(float %arg, float %arg1)
  %maxnum = call float @llvm.maxnum.f32(float %maximum, float 0.0)
  %minnum = call float @llvm.minnum.f32(float %maxnum, float 1.0)
  store float %minnum, ptr addrspace(1) %out, align 4
  ret void
}

declare float @llvm.maximum.f32(float, float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
