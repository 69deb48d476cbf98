; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %in, ptr %out) {
  %load = load atomic i32, ptr addrspace(1) %in unordered, align 4, !invariant.load !{}
  store i32 %load, ptr %out, align 4
  ret void
}
