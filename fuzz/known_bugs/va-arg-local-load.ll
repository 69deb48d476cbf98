; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %out, ...) {
  call void @llvm.va_start.p0(ptr %out)
  %va_arg = va_arg ptr %out, i32
  store i32 %va_arg, ptr %out, align 4
  ret void
}

define ptx_kernel void @k(ptr %in, i32 %arg, i32 %arg1) {
  call void (ptr, ...) @f(ptr %in, i32 %arg1, i32 %arg)
  ret void
}

declare void @llvm.va_start.p0(ptr)
