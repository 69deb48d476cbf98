; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:a5

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<8 x i1> %mask, ptr %out) noinline {
  %zext = zext <8 x i1> %mask to <8 x i8>
  store <8 x i8> %zext, ptr %out, align 8
  ret void
}

define ptx_kernel void @k(ptr %out, ptr %in) {
  %load = load <8 x i1>, ptr %in, align 1
  call void @f(<8 x i1> %load, ptr %out)
  ret void
}
