; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:00000080

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, float %arg) {
  %fsub = fsub ninf nsz contract float -1.0, %arg
  %fneg = fneg float %fsub
  %fmul = fmul contract float %fneg, %arg
  store float %fmul, ptr %out, align 4
  ret void
}
