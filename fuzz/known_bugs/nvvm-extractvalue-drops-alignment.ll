; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:24

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %in) {
  %load = load <{ i8, { i8, i64 } }>, ptr %in, align 1
  %extractvalue = extractvalue <{ i8, { i8, i64 } }> %load, 1, 1
  store i64 %extractvalue, ptr %out, align 8
  ret void
}
