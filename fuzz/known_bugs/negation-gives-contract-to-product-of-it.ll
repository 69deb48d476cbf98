; WARPSMITH: --arch sm_80 -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:065c
; WARPSMITH: --arg hex:003b
; WARPSMITH: --arg hex:f700

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %arg, half %arg1, half %arg2) {
  %fneg = fneg half %arg1
  %fmul = fmul half %arg, %fneg
  %fsub = fsub contract half %arg2, %fmul
  store half %fsub, ptr %out, align 2
  ret void
}
