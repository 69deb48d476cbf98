; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global ptr @f, align 8

define i64 @f(ptr %in, i8 %arg, i64 %arg1, i64 %arg2, i64 %arg3, i64 %arg4, i64 %arg5, ptr %in1) {
  ret i64 %arg5
}

define ptx_kernel void @k(ptr %in, i64 %arg, i64 %arg1, i64 %arg2, i8 %arg3, i64 %arg4, i64 %arg5, ptr %p) {
  %alloca = alloca i1, align 1
  %stacksave = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %stacksave)
  %load = load ptr, ptr addrspace(1) @g, align 8
  %call = call i64 %load(ptr %alloca, i8 %arg3, i64 %arg4, i64 %arg5, i64 %arg1, i64 %arg2, i64 %arg, ptr %in)
  store i64 %call, ptr %p, align 8
  ret void
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
