; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a5a
; WARPSMITH: --arg hex:1f000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global [44 x i8] undef, align 1

define ptx_kernel void @k(ptr %out, ptr %in, i32 %arg) {
  call void @llvm.memmove.p3.p0.i32(ptr addrspace(3) @g, ptr %in, i32 %arg, i1 false)
  %load = load i8, ptr addrspace(3) @g, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

declare void @llvm.memmove.p3.p0.i32(ptr addrspace(3), ptr, i32, i1)
