; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [2 x <2 x i1>] [<2 x i1> <i1 false, i1 true>, <2 x i1> <i1 false, i1 true>], align 1

define ptx_kernel void @k(ptr %out) {
  %load = load <2 x i1>, ptr addrspace(1) @g, align 1
  store <2 x i1> %load, ptr %out, align 1
  ret void
}
