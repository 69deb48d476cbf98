; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

@flag = external addrspace(1) global i1

define ptx_kernel void @k(ptr %out) {
  %flag = load i1, ptr addrspace(1) @flag, align 1
  store i1 %flag, ptr %out, align 1
  ret void
}
