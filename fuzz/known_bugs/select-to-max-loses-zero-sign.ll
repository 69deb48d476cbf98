; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:0080
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %arg, half %arg1) {
  %fcmp = fcmp nnan ugt half %arg1, %arg
  %select = select i1 %fcmp, half %arg1, half %arg
  store half %select, ptr %out, align 8
  ret void
}
