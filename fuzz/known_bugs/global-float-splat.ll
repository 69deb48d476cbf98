; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = global [1 x <2 x bfloat>] [<2 x bfloat> <bfloat 0xRC120, bfloat 0xRC120>], align 8

define ptx_kernel void @k(ptr %out) {
  %load = load <2 x bfloat>, ptr @g, align 4
  store <2 x bfloat> %load, ptr %out, align 4
  ret void
}
