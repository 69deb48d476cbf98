; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:00000091
; WARPSMITH: --arg hex:004a

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %arg, half %arg1) {
  %ldexp = call half @llvm.ldexp.f16.i32(half %arg1, i32 %arg)
  store half %ldexp, ptr %out, align 2
  ret void
}

declare half @llvm.ldexp.f16.i32(half, i32)
