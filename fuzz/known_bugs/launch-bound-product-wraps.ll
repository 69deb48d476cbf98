; WARPSMITH: --arch sm_80 -O2 --passes 'default<O3>' --grid 1 --block 2
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:ff000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, i32 %arg) "nvvm.maxntid"="2147483647,2147483647" {
  %read = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %gep = getelementptr [4 x i8], ptr %in, i32 %read
  store i32 %arg, ptr %gep, align 4
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
