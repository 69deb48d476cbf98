; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0000c07f

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %arg) {
  %fabs = call float @llvm.fabs.f32(float %arg)
  %maxnum = call float @llvm.maxnum.f32(float %fabs, float -0.0)
  %again = call float @llvm.fabs.f32(float %maxnum)
  store float %again, ptr %out, align 4
  ret void
}

declare float @llvm.fabs.f32(float)
declare float @llvm.maxnum.f32(float, float)
