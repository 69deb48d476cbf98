; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %old = atomicrmw xchg ptr %out, i32 1 release, align 4
  ret void
}
