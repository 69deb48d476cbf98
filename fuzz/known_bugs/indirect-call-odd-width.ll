; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [2 x ptr] [ptr @f, ptr @f1], align 8

define void @f() {
  ret void
}

define i40 @f1(i40 %arg) {
  ret i40 %arg
}

define ptx_kernel void @k(i32 %arg1) {
  %gep = getelementptr ptr, ptr addrspace(1) @g, i32 %arg1
  %load = load ptr, ptr addrspace(1) %gep, align 8
  %call = call i40 %load(i40 0)
  ret void
}
