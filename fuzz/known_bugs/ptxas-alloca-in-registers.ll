; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:02000000
; WARPSMITH: --arg hex:01000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %count, i32 %index) {
  %fixed = alloca [2 x i32], align 4
  %dynamic = alloca i32, i32 %count, align 4
  store <2 x i32> <i32 1, i32 2>, ptr %fixed, align 4
  store <2 x i32> <i32 30, i32 40>, ptr %dynamic, align 4
  %in.fixed = getelementptr i32, ptr %fixed, i32 %index
  %in.dynamic = getelementptr i32, ptr %dynamic, i32 %index
  %first = load i32, ptr %in.fixed, align 4
  %second = load i32, ptr %in.dynamic, align 4
  %sum = add i32 %first, %second
  store i32 %sum, ptr %out, align 4
  ret void
}
