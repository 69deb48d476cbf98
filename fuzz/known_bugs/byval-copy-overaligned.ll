; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg hex:010203
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %in, ptr %out) noinline {
  %load = load i8, ptr %in, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr byval({ i8 }) %a, ptr byval({ i8, i8, i8 }) %b, ptr %out) {
  call void @f(ptr %b, ptr %out)
  ret void
}
