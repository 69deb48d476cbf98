; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:06000000000000000000000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %load = load i128, ptr %out, align 16
  %sdiv = sdiv exact i128 %load, 2
  store i128 %sdiv, ptr %out, align 16
  ret void
}
