; WARPSMITH: --arch sm_90 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:803f
; WARPSMITH: --arg hex:0040

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %x, bfloat %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %fcmp = fcmp olt bfloat %x, %y
  %zext = zext i1 %fcmp to i32
  store i32 %zext, ptr %out, align 4
  ret void
}
