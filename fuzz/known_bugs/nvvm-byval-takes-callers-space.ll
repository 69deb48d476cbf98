; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval(i64) %byval, ptr %out) noinline {
  %load = load i64, ptr %byval, align 8
  store i64 %load, ptr %out, align 8
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %in1) {
  call void @f(ptr byval(i64) %in1, ptr %in)
  ret void
}
