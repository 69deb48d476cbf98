; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
  %load = load <4 x i1>, ptr %in, align 1
  %select = select <4 x i1> %load, <4 x i8> <i8 1, i8 1, i8 1, i8 1>, <4 x i8> zeroinitializer
  store <4 x i8> %select, ptr %out, align 4
  ret void
}
