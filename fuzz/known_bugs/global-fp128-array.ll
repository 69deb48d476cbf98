; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 32

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) constant [1 x fp128] [fp128 0xL00000000000000003FFF000000000000], align 16

define ptx_kernel void @k() {
  %load = load i8, ptr addrspace(1) @g, align 1
  ret void
}
