; WARPSMITH: --arch sm_80 -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:16

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(<2 x float> %arg, ptr %out) {
  %shufflevector = shufflevector <2 x float> %arg, <2 x float> poison, <2 x i32> <i32 0, i32 2>
  %frexp = call { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float> %shufflevector)
  store { <2 x float>, <2 x i32> } %frexp, ptr %out, align 8
  ret void
}

declare { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float>)
