; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:6
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, <6 x i1> %arg, <40 x i1> %arg1) {
  %vector = call <40 x i1> @llvm.vector.insert.v40i1.v6i1(<40 x i1> %arg1, <6 x i1> %arg, i64 24)
  store <40 x i1> %vector, ptr %out, align 8
  ret void
}

declare <40 x i1> @llvm.vector.insert.v40i1.v6i1(<40 x i1>, <6 x i1>, i64)
