; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:10
; WARPSMITH: --arg hex:00000101000101000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ [7 x i1], i16 }) %byval, ptr %out) {
  %load = load { [7 x i1], i16 }, ptr %byval, align 1
  store { [7 x i1], i16 } %load, ptr %out, align 16
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %in1) {
  call void @f(ptr byval({ [7 x i1], i16 }) %in1, ptr %in)
  ret void
}
