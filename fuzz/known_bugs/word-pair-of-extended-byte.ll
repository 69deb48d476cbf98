; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define <2 x i32> @f(ptr %in, <2 x i32> %arg) {
  %load = load i8, ptr %in, align 1
  %zext = zext i8 %load to i32
  %insertelement = insertelement <1 x i32> poison, i32 %zext, i32 0
  %vector = call <2 x i32> @llvm.vector.insert.v2i32.v1i32(<2 x i32> %arg, <1 x i32> %insertelement, i64 1)
  ret <2 x i32> %vector
}

define ptx_kernel void @k(ptr %in, <2 x i32> %arg) {
  %call = call <2 x i32> @f(ptr %in, <2 x i32> %arg)
  ret void
}

declare <2 x i32> @llvm.vector.insert.v2i32.v1i32(<2 x i32>, <1 x i32>, i64)
