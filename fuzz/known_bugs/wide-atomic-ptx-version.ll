; WARPSMITH: --arch sm_90 --ptx 8.3 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:16

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, i128 %arg, i128 %arg1) {
  %cmpxchg = cmpxchg ptr %in, i128 %arg1, i128 %arg acquire monotonic, align 16
  ret void
}
