; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:864200000000000000000000
; WARPSMITH: --arg hex:05000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global [3 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, ptr %in, i32 %arg) {
  call void @llvm.memcpy.p3.p0.i32(ptr addrspace(3) @g, ptr %in, i32 12, i1 false)
  %gep = getelementptr i8, ptr addrspace(3) @g, i32 4
  call void @llvm.memmove.p3.p3.i32(ptr addrspace(3) %gep, ptr addrspace(3) @g, i32 %arg, i1 false)
  %gep1 = getelementptr i32, ptr addrspace(3) @g, i32 2
  %load = load i32, ptr addrspace(3) %gep1, align 4
  store i32 %load, ptr %out, align 4
  ret void
}

declare void @llvm.memcpy.p3.p0.i32(ptr addrspace(3), ptr, i32, i1)
declare void @llvm.memmove.p3.p3.i32(ptr addrspace(3), ptr addrspace(3), i32, i1)
