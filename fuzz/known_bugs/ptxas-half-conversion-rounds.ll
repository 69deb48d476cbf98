; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:00bb

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %arg) "denormal-fp-math-f32"="preserve-sign,ieee" {
  %fneg = fneg half %arg
  %fptoui = fptoui half %fneg to i8
  store i8 %fptoui, ptr %out, align 1
  ret void
}
