; WARPSMITH: --arch sm_100 -O0 --grid 1 --block 1
; WARPSMITH: --arg hex:5c
; WARPSMITH: --arg hex:8000000000000000210000006aaedad4
; WARPSMITH: --arg hex:0f000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ i64, i32 }) %byval, i32 %arg, ptr %out) {
  %gep = getelementptr i8, ptr %byval, i32 %arg
  %load = load i8, ptr %gep, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %in1, i32 %arg) {
  call void @f(ptr byval({ i64, i32 }) %in1, i32 %arg, ptr %in)
  ret void
}
