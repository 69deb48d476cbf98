; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i1 %arg, ptr %out) {
  %sext = sext i1 %arg to i2
  %mul = mul i2 %sext, -1
  %ashr = ashr i2 %mul, 1
  store i2 %ashr, ptr %out, align 1
  ret void
}
