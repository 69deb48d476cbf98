; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval(i16) %byval) noinline {
  ret void
}

define ptx_kernel void @k(ptr %out) {
  %alloca = alloca [8 x i16], align 8
  %gep = getelementptr i16, ptr %alloca, i32 5
  call void @f(ptr byval(i16) %gep)
  %gep1 = getelementptr i8, ptr %gep, i64 0
  %load = load i16, ptr %gep1, align 2
  store i16 %load, ptr %out, align 2
  ret void
}
