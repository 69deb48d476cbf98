; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg hex:00bc

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %x) {
  %fptoui = call i128 @llvm.fptoui.sat.i128.f16(half %x)
  store i128 %fptoui, ptr %out, align 16
  ret void
}

declare i128 @llvm.fptoui.sat.i128.f16(half)
