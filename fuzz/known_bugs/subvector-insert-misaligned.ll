; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:32
; WARPSMITH: --arg zeros:32

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <7 x i32> %arg) {
  %vector = call <7 x i32> @llvm.vector.insert.v7i32.v3i32(<7 x i32> %arg, <3 x i32> zeroinitializer, i64 0)
  store <7 x i32> %vector, ptr %out, align 32
  ret void
}

declare <7 x i32> @llvm.vector.insert.v7i32.v3i32(<7 x i32>, <3 x i32>, i64)
