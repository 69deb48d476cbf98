; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i64 %arg, i64 %arg1) {
  %and = and i64 %arg1, 63
  %udiv = udiv i64 %and, 3
  %sub = sub i64 %udiv, %arg
  store i64 %sub, ptr %out, align 8
  ret void
}
