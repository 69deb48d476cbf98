; WARPSMITH: --arch sm_80 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval(i8) %byval) {
  %load = load volatile i8, ptr %byval, align 1
  ret void
}

define ptx_kernel void @k(ptr byval(i8) %byval) {
  call void @f(ptr byval(i8) %byval)
  ret void
}
