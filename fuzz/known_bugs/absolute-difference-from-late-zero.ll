; WARPSMITH: --arch sm_80 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:6
; WARPSMITH: --arg hex:ff000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <3 x i8> %arg) {
  %ucmp = call <3 x i8> @llvm.ucmp.v3i8.v3i8(<3 x i8> <i8 -2, i8 -2, i8 -2>, <3 x i8> <i8 -2, i8 -2, i8 -2>)
  %zext = zext <3 x i8> %ucmp to <3 x i16>
  %zext1 = zext <3 x i8> %arg to <3 x i16>
  %sub = sub <3 x i16> %zext, %zext1
  %abs = call <3 x i16> @llvm.abs.v3i16(<3 x i16> %sub, i1 false)
  store <3 x i16> %abs, ptr %out, align 8
  ret void
}

declare <3 x i8> @llvm.ucmp.v3i8.v3i8(<3 x i8>, <3 x i8>)
declare <3 x i16> @llvm.abs.v3i16(<3 x i16>, i1)
