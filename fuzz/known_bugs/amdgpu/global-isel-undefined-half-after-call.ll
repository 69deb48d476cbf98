; WARPSMITH: --arch gfx1100 --isel global -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:6
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define void @f() {
  ret void
}

define amdgpu_kernel void @k(<3 x i16> %arg, ptr addrspace(1) %out, <3 x i16> %arg1) {
  call void @f()
  %umin = call <3 x i16> @llvm.umin.v3i16(<3 x i16> %arg, <3 x i16> %arg1)
  store <3 x i16> %umin, ptr addrspace(1) %out, align 8
  ret void
}

declare <3 x i16> @llvm.umin.v3i16(<3 x i16>, <3 x i16>)
