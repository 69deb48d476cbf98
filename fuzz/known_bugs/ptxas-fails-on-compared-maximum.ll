; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(half %arg, half %arg1, <3 x i8> %arg2, ptr %out, ptr %out1) {
  %umax = call <3 x i8> @llvm.umax.v3i8(<3 x i8> %arg2, <3 x i8> <i8 1, i8 1, i8 9>)
  %icmp = icmp eq <3 x i8> %umax, %arg2
  store <3 x i1> %icmp, ptr %out, align 1
  %fcmp = fcmp oge half %arg1, %arg
  store i1 %fcmp, ptr %out1, align 1
  ret void
}

declare <3 x i8> @llvm.umax.v3i8(<3 x i8>, <3 x i8>)
