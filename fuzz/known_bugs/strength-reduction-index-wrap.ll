; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:64
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0700000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out, ptr %out1, i64 %arg) {
  %gep = getelementptr i8, ptr %in, i64 32
  %sub = sub i64 %arg, 15
  %trunc = trunc i64 %sub to i4
  %sext = sext i4 %trunc to i64
  %gep1 = getelementptr i32, ptr %gep, i64 %sext
  %load = load i32, ptr %gep1, align 4
  %trunc1 = trunc i64 %arg to i4
  %sext1 = sext i4 %trunc1 to i64
  %gep2 = getelementptr i32, ptr %gep, i64 %sext1
  %load1 = load i32, ptr %gep2, align 4
  store i32 %load, ptr %out, align 4
  store i32 %load1, ptr %out1, align 4
  ret void
}
