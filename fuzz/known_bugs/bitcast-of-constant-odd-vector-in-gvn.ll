; WARPSMITH: --arch sm_80 -O3 --grid 1 --block 1
; WARPSMITH: --arg zeros:36

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %p) {
  %bitcast = bitcast <6 x i3> <i3 1, i3 1, i3 1, i3 1, i3 1, i3 1> to <9 x i2>
  %zext = zext <9 x i2> %bitcast to <9 x i32>
  store <9 x i32> %zext, ptr %p, align 64
  ret void
}
