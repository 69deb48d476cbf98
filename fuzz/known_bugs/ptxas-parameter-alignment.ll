; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:000000000000000080ffffff0000000000000000000000000000000000000000
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:7f00000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval([4 x i64]) align 32 %byval, ptr %out, i64 %arg) {
  %and = and i64 %arg, 3
  %gep = getelementptr [4 x i64], ptr %byval, i32 0, i64 %and
  %load = load i64, ptr %gep, align 8
  store i64 %load, ptr %out, align 8
  ret void
}
