; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:02000000
; WARPSMITH: --arg hex:01000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %n, i32 %index) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %stack = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %n, align 4
  %slot = getelementptr inbounds i32, ptr %array, i32 %i
  store i32 7, ptr %slot, align 4
  %gep = getelementptr inbounds i32, ptr %array, i32 %index
  %load = load i32, ptr %gep, align 4
  call void @llvm.stackrestore.p0(ptr %stack)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  store i32 %load, ptr %out, align 4
  ret void
}

declare ptr @llvm.stacksave.p0()

declare void @llvm.stackrestore.p0(ptr)
