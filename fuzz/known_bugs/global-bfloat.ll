; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global half 1.5, align 2

define ptx_kernel void @k(ptr %out) {
  %load = load half, ptr addrspace(1) @g, align 2
  store half %load, ptr %out, align 2
  ret void
}
