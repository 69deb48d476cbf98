; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i128 %arg, ptr %out) {
  %uitofp = uitofp i128 %arg to bfloat
  store bfloat %uitofp, ptr %out, align 2
  ret void
}
