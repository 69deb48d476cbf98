; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %bitcast = bitcast <4 x i24> <i24 1, i24 2, i24 3, i24 4> to <3 x i32>
  store <3 x i32> %bitcast, ptr %out, align 16
  ret void
}
