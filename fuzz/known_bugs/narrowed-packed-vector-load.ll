; WARPSMITH: --arch sm_80 -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg hex:18
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %load = load <5 x i1>, ptr %in, align 1
  %shufflevector = shufflevector <5 x i1> %load, <5 x i1> poison, <5 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0>
  store <5 x i1> %shufflevector, ptr %out, align 2
  ret void
}
