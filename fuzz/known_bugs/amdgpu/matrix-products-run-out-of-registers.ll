; WARPSMITH: --arch gfx908 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:64
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %out1, ptr addrspace(1) %out2, ptr addrspace(1) %out3, <32 x float> %arg, <2 x i16> %arg1, <2 x i16> %arg2, float %arg3, <16 x float> %arg4, float %arg5) {
  %mfma = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float %arg5, float %arg3, <16 x float> %arg4, i32 0, i32 0, i32 0)
  %mfma1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %arg5, float %arg3, <32 x float> %arg, i32 0, i32 0, i32 0)
  %mfma2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x2bf16(<2 x i16> %arg1, <2 x i16> %arg2, <32 x float> %arg, i32 0, i32 0, i32 0)
  %load = load <32 x i32>, ptr addrspace(1) %in, align 128
  %mfma3 = call <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32 zeroinitializer, i32 zeroinitializer, <32 x i32> %load, i32 0, i32 0, i32 0)
  store <16 x float> %mfma, ptr addrspace(1) %out, align 64
  store <32 x float> %mfma1, ptr addrspace(1) %out1, align 128
  store <32 x float> %mfma2, ptr addrspace(1) %out2, align 128
  store <32 x i32> %mfma3, ptr addrspace(1) %out3, align 128
  ret void
}

declare <16 x float> @llvm.amdgcn.mfma.f32.16x16x1f32(float, float, <16 x float>, i32, i32, i32)
declare <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float, float, <32 x float>, i32, i32, i32)
declare <32 x float> @llvm.amdgcn.mfma.f32.32x32x2bf16(<2 x i16>, <2 x i16>, <32 x float>, i32, i32, i32)
declare <32 x i32> @llvm.amdgcn.mfma.i32.32x32x4i8(i32, i32, <32 x i32>, i32, i32, i32)
