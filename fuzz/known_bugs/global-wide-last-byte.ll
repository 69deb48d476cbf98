; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = global i127 -2147483649, align 16

define ptx_kernel void @k(ptr %out) {
  %load = load i127, ptr @g, align 16
  store i127 %load, ptr %out, align 16
  ret void
}
