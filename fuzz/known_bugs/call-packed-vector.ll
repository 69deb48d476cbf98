; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:32

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<3 x i81> %arg) {
  ret void
}

define ptx_kernel void @k(ptr %in) {
  %load = load <3 x i81>, ptr %in, align 32
  call void @f(<3 x i81> %load)
  ret void
}
