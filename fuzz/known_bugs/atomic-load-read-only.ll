; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr noalias readonly %in) {
  %load = load atomic double, ptr %in unordered, align 8
  store double %load, ptr %out, align 8
  ret void
}
