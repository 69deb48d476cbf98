; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:24
; WARPSMITH: --arg hex:03

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %in) {
  ret void
}

define ptx_kernel void @k(ptr %in, i8 %arg) {
  %alloca = alloca half, align 16
  %alloca1 = alloca i64, i8 %arg, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %alloca1, ptr align 8 %in, i64 24, i1 false)
  call void @f(ptr %alloca)
  ret void
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
