; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg hex:01

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [2 x i79] [i79 1, i79 1], align 16
@g1 = addrspace(1) global <2 x ptr> <ptr null, ptr addrspacecast (ptr addrspace(1) @g to ptr)>, align 16

define ptx_kernel void @k(ptr %out, i8 %arg) {
  %gep = getelementptr i8, ptr addrspace(1) @g1, i64 8
  %load = load ptr, ptr addrspace(1) %gep, align 8
  %gep1 = getelementptr i79, ptr %load, i8 %arg
  %load1 = load i79, ptr %gep1, align 16
  store i79 %load1, ptr %out, align 16
  ret void
}
