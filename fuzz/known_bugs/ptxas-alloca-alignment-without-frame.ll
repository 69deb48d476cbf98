; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:0500000000000000
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %arg, i64 %arg1, i64 %arg2, ptr %p) {
  %stacksave = call ptr @llvm.stacksave.p0()
  %alloca = alloca i64, i64 %arg2, align 8
  store i64 %arg, ptr %alloca, align 8
  %gep = getelementptr i8, ptr %alloca, i64 8
  store i64 %arg1, ptr %gep, align 8
  call void @llvm.stackrestore.p0(ptr %stacksave)
  store i32 1, ptr %p, align 4
  ret void
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
