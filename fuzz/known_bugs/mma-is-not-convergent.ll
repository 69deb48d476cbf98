; WARPSMITH: --arch sm_80 -O2 --passes 'default<O1>' --grid 1 --block 32
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:2048
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %in1, i32 %arg, i32 %arg1, i32 %arg2, i32 %arg3, ptr %p) {
entry:
  %read = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %gep = getelementptr [12 x i8], ptr %in, i32 %read
  %gep1 = getelementptr [64 x i8], ptr %in1, i32 %read
  %load = load i1, ptr %gep1, align 1
  store i1 %load, ptr %p, align 1
  br i1 %load, label %bb, label %bb1
bb:
  store i32 %arg1, ptr %gep, align 4
  br label %bb1
bb1:
  %mma = call { i32, i32, i32, i32 } @llvm.nvvm.mma.m16n8k16.row.col.satfinite.s8.u8(i32 %arg3, i32 %arg2, i32 %arg3, i32 %arg3, i32 %arg3, i32 %arg3, i32 %arg)
  %extractvalue = extractvalue { i32, i32, i32, i32 } %mma, 0
  br i1 %load, label %bb2, label %bb3
bb2:
  store i32 %extractvalue, ptr %gep, align 4
  br label %bb3
bb3:
  call void @llvm.nvvm.barrier0()
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare { i32, i32, i32, i32 } @llvm.nvvm.mma.m16n8k16.row.col.satfinite.s8.u8(i32, i32, i32, i32, i32, i32, i32)
declare void @llvm.nvvm.barrier0()
