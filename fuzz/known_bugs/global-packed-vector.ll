; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) constant <2 x i1> <i1 false, i1 true>, align 2

define ptx_kernel void @k(ptr %in, i1 %arg) {
  %select = select i1 %arg, ptr %in, ptr addrspacecast (ptr addrspace(4) @g to ptr)
  ret void
}
