; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel i32 @k(ptr %out) {
  store i32 1, ptr %out, align 4
  ret i32 0
}
