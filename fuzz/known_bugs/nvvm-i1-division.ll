; WARPSMITH: --arch sm_100 -O0 --grid 1 --block 1
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i1 %arg, i1 %arg1, ptr %out) {
  %urem = urem i1 %arg1, %arg
  store i1 %urem, ptr %out, align 1
  ret void
}
