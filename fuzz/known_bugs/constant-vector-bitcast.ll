; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:96

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  %bitcast = bitcast <8 x i72> <i72 1, i72 0, i72 1, i72 1, i72 1, i72 1, i72 1, i72 1> to <9 x i64>
  store <9 x i64> %bitcast, ptr %out, align 128
  ret void
}
