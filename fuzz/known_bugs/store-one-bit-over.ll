; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:32

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = global i129 15, align 32

define ptx_kernel void @k(i129 %arg) {
  store i129 %arg, ptr @g, align 32
  ret void
}
