; WARPSMITH: --arch sm_90 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:6
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <3 x i16> %arg) {
  %add = add <3 x i16> <i16 1, i16 0, i16 0>, %arg
  %shufflevector = shufflevector <3 x i16> %add, <3 x i16> poison, <3 x i32> <i32 0, i32 2, i32 2>
  store <3 x i16> %shufflevector, ptr %out, align 32
  ret void
}
