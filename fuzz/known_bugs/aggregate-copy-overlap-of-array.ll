; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:152

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out) {
  store i8 2, ptr %out, align 2
  %load = load [16 x i64], ptr %out, align 2
  %gep = getelementptr i8, ptr %out, i64 16
  store [16 x i64] %load, ptr %gep, align 1
  ret void
}
