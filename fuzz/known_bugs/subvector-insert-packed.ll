; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:2d
; WARPSMITH: --arg hex:1122334455000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in, ptr %in1) {
  %part = load <6 x i1>, ptr %in, align 1
  %whole = load <40 x i1>, ptr %in1, align 8
  %vector = call <40 x i1> @llvm.vector.insert.v40i1.v6i1(<40 x i1> %whole, <6 x i1> %part, i64 24)
  store <40 x i1> %vector, ptr %out, align 8
  ret void
}

declare <40 x i1> @llvm.vector.insert.v40i1.v6i1(<40 x i1>, <6 x i1>, i64)
