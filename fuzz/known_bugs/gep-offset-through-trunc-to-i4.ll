; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0d64c7343540ebb6b89a49b5000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:02

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out, i8 %arg) {
  %gep = getelementptr i8, ptr %in, i64 32
  %add = add nsw i8 %arg, 6
  %trunc = trunc i8 %add to i4
  %gep1 = getelementptr i32, ptr %gep, i4 %trunc
  %load = load i32, ptr %gep1, align 4
  store i32 %load, ptr %out, align 4
  ret void
}
