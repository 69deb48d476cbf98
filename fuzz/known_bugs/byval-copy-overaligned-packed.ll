; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:3

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %in) {
  ret void
}

define ptx_kernel void @k(ptr byval(i8) %byval, ptr byval(<{ [3 x i1] }>) %byval1) {
  call void @f(ptr %byval1)
  ret void
}
