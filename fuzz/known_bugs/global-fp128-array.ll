; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) constant [1 x fp128] [fp128 0xL00000000000000003FFF000000000000], align 16

define ptx_kernel void @k(ptr %out) {
  %gep = getelementptr inbounds i8, ptr addrspace(1) @g, i64 8
  %load = load i64, ptr addrspace(1) %gep, align 8
  store i64 %load, ptr %out, align 8
  ret void
}
