; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0000c07f

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %arg) {
  %fabs = call float @llvm.fabs.f32(float %arg)
  %maximum = call float @llvm.maximum.f32(float %fabs, float 4.0)
  %fabs1 = call float @llvm.fabs.f32(float %maximum)
  %fneg = fneg float %fabs1
  store float %fneg, ptr addrspace(1) %out, align 4
  ret void
}

declare float @llvm.fabs.f32(float)
declare float @llvm.maximum.f32(float, float)
