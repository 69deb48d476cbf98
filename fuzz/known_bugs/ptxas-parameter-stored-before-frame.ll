; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01020304
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:01000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) global ptr @f, align 8

define void @f(ptr byval([4 x i8]) %byval, ptr %out, i32 %count) {
  %alloca = alloca i32, i32 %count, align 4
  store volatile i32 0, ptr %alloca, align 4
  %gep = getelementptr i8, ptr %byval, i32 %count
  %load = load i8, ptr %gep, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %in, ptr %out, i32 %count) {
  %callee = load ptr, ptr addrspace(4) @g, align 8
  call void %callee(ptr byval([4 x i8]) %in, ptr %out, i32 %count)
  ret void
}
