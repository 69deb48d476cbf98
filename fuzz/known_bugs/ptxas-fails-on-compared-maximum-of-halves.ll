; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <2 x i16> %arg, <2 x i8> %arg1, half %arg2, half %arg3, ptr %out1) {
  %fadd = fadd half %arg2, %arg3
  store half %fadd, ptr %out, align 2
  %sext = sext <2 x i8> %arg1 to <2 x i16>
  %smax = call <2 x i16> @llvm.smax.v2i16(<2 x i16> %sext, <2 x i16> %arg)
  %icmp = icmp eq <2 x i16> %smax, %sext
  store <2 x i1> %icmp, ptr %out1, align 1
  ret void
}

declare <2 x i16> @llvm.smax.v2i16(<2 x i16>, <2 x i16>)
