; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:1122334455667788

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ i32, i8 }) %byval, ptr %out) {
  %gep = getelementptr i8, ptr %byval, i32 5
  %load = load i8, ptr %gep, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %in1) {
  call void @f(ptr byval({ i32, i8 }) %in1, ptr %in)
  ret void
}
