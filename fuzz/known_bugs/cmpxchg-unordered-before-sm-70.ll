; WARPSMITH: --arch sm_60 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %old = cmpxchg ptr %out, i32 0, i32 1 acquire acquire, align 4
  ret void
}
