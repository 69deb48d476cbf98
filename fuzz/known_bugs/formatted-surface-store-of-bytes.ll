; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %arg, i32 %arg1, i32 %arg2, i16 %arg3) {
  call void @llvm.nvvm.sust.p.1d.array.i16.trap(i64 %arg, i32 %arg1, i32 %arg2, i16 %arg3)
  ret void
}

declare void @llvm.nvvm.sust.p.1d.array.i16.trap(i64, i32, i32, i16)
