; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg hex:e49b00000000000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
  %load = load <6 x i12>, ptr %in, align 64
  store <6 x i12> %load, ptr %out, align 64
  ret void
}
