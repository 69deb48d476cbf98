; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0100000002000000030000000400000005000000060000000700000008000000
; WARPSMITH: --arg hex:2000000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [8 x i32] undef, align 4

define ptx_kernel void @k(ptr %out, ptr %in, i64 %size) {
  call void @llvm.memmove.p3.p0.i64(ptr addrspace(3) @tile, ptr %in, i64 %size, i1 false)
  %load = load i32, ptr addrspace(3) @tile, align 4
  store i32 %load, ptr %out, align 4
  ret void
}

declare void @llvm.memmove.p3.p0.i64(ptr addrspace(3), ptr, i64, i1)
