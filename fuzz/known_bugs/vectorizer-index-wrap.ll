; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:512
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:7f

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out, ptr %out1, i8 %arg) {
  %gep = getelementptr i8, ptr %in, i64 256
  %sub = sub i8 %arg, -1
  %sext = sext i8 %sub to i64
  %gep1 = getelementptr i16, ptr %gep, i64 %sext
  %load = load i16, ptr %gep1, align 2
  %sext1 = sext i8 %arg to i64
  %gep2 = getelementptr i16, ptr %gep, i64 %sext1
  %load1 = load i16, ptr %gep2, align 2
  store i16 %load, ptr %out1, align 2
  store i16 %load1, ptr %out, align 2
  ret void
}
