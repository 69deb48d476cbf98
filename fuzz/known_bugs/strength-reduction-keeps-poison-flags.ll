; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:81
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %out1, i8 %arg, i8 %arg1, ptr %out2) {
  %sub = sub i8 0, %arg1
  %sub1 = sub nsw i8 %sub, -1
  %mul = mul i8 %sub1, %sub
  store i8 %mul, ptr %out, align 1
  %add = add i8 %arg1, %arg
  store i8 %add, ptr %out2, align 1
  %add1 = add i8 %arg1, -1
  %sub2 = sub i8 %arg1, %add1
  %add2 = add i8 %sub2, %arg
  store i8 %add2, ptr %out1, align 1
  ret void
}
