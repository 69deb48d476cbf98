; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:00000080
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define void @f() {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, float %arg, ptr addrspace(1) %out) {
  call void @f()
  %load = load <2 x i16>, ptr addrspace(1) %in, align 4
  %sext = sext <2 x i16> %load to <2 x i32>
  %extractelement = extractelement <2 x i32> %sext, i32 1
  %bitcast = bitcast i32 %extractelement to float
  %maximum = call float @llvm.maximum.f32(float %bitcast, float %arg)
  store float %maximum, ptr addrspace(1) %out, align 4
  ret void
}

declare float @llvm.maximum.f32(float, float)
