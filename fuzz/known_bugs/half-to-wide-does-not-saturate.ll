; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:32
; WARPSMITH: --arg hex:00fc

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %arg) {
  %fptoui = call i256 @llvm.fptoui.sat.i256.f16(half %arg)
  store i256 %fptoui, ptr %out, align 32
  ret void
}

declare i256 @llvm.fptoui.sat.i256.f16(half)
