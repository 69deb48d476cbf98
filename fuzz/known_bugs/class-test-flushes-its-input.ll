; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:0100

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %arg) "denormal-fp-math"="preserve-sign,ieee" {
  %is = call i1 @llvm.is.fpclass.f16(half %arg, i32 96)
  store i1 %is, ptr %out, align 1
  ret void
}

declare i1 @llvm.is.fpclass.f16(half, i32)
