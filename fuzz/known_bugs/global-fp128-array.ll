; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) constant [1 x fp128] [fp128 0xLFFFFFFFFFFFFFFFF400EFFFFFFFFFFFF], align 16
@g1 = addrspace(4) global ptr addrspacecast (ptr addrspace(1) @g to ptr), align 8

define ptx_kernel void @k() {
  %gep = getelementptr i8, ptr addrspace(4) @g1, i64 8
  ret void
}
