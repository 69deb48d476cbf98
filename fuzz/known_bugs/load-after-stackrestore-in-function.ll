; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:02

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i1 @f(i8 %arg) {
entry:
  br label %bb
bb:
  %stacksave = call ptr @llvm.stacksave.p0()
  %alloca = alloca i8, i8 %arg, align 1
  %addrspacecast = addrspacecast ptr %alloca to ptr addrspace(5)
  %load = load i8, ptr addrspace(5) %addrspacecast, align 1
  %trunc = trunc i8 %load to i1
  call void @llvm.stackrestore.p0(ptr %stacksave)
  %icmp = icmp slt i8 %arg, 1
  br i1 %icmp, label %bb, label %bb1
bb1:
  ret i1 %trunc
}

define ptx_kernel void @k(i8 %arg) {
  %call = call i1 @f(i8 %arg)
  ret void
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
