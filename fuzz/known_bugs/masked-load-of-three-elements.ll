; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg zeros:12

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %masked = call <3 x float> @llvm.masked.load.v3f32.p0(ptr %in, i32 16, <3 x i1> <i1 true, i1 false, i1 true>, <3 x float> zeroinitializer)
  store <3 x float> %masked, ptr %out, align 16
  ret void
}

declare <3 x float> @llvm.masked.load.v3f32.p0(ptr, i32, <3 x i1>, <3 x float>)
