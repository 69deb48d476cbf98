; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i64 @f(i32 %arg, ptr %in, ptr %out) noinline {
  %load = load i64, ptr %in, align 8
  store i32 %arg, ptr %out, align 4
  ret i64 %load
}

define ptx_kernel void @k(ptr byval(i64) %byval, ptr %in, i32 %arg) {
  store i64 0, ptr %byval, align 8
  %call = call i64 @f(i32 %arg, ptr %byval, ptr %in)
  ret void
}
