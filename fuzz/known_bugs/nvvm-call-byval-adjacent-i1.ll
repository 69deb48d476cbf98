; WARPSMITH: --arch sm_100 -O0 --grid 1 --block 1
; WARPSMITH: --arg hex:5c
; WARPSMITH: --arg hex:01010000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ i16, i1, i1 }) %byval, ptr %out) {
  %load = load { i16, i1, i1 }, ptr %byval, align 2
  %extractvalue = extractvalue { i16, i1, i1 } %load, 2
  store i1 %extractvalue, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %in1) {
  call void @f(ptr byval({ i16, i1, i1 }) %in1, ptr %in)
  ret void
}
