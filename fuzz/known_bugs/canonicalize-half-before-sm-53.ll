; WARPSMITH: --arch sm_52 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(half %arg, ptr %out) {
  %canonicalize = call half @llvm.canonicalize.f16(half %arg)
  store half %canonicalize, ptr %out, align 2
  ret void
}

declare half @llvm.canonicalize.f16(half)
