; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:0000c07f

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %arg) {
  %fabs = call float @llvm.fabs.f32(float %arg)
  %fcmp = fcmp oge float %fabs, 0.0
  store i1 %fcmp, ptr %out, align 1
  ret void
}

declare float @llvm.fabs.f32(float)
