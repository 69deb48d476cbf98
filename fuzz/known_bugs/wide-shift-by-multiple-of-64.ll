; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg hex:2a00000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i64 %arg) {
  %shl = shl i64 64, %arg
  %sext = sext i64 %shl to i128
  %and = and i128 %sext, 127
  %shl1 = shl i128 1, %and
  store i128 %shl1, ptr %out, align 16
  ret void
}
