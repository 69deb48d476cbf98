; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<2 x i1> %arg, ptr %out) noinline {
  %zext = zext <2 x i1> %arg to <2 x i8>
  store <2 x i8> %zext, ptr %out, align 2
  ret void
}

define ptx_kernel void @k(ptr %in) {
  call void @f(<2 x i1> zeroinitializer, ptr %in)
  ret void
}
