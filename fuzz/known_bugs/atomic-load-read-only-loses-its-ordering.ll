; WARPSMITH: --arch sm_80 -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) noalias %in, i32 %arg) {
  %gep = getelementptr double, ptr addrspace(1) %in, i32 %arg
  %load = load atomic double, ptr addrspace(1) %gep acquire, align 8
  ret void
}
