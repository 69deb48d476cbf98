; WARPSMITH: --arch sm_80 -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:56
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %gep = getelementptr i8, ptr %in, i64 36
  %load = load { float, i64 }, ptr %gep, align 2
  %extractvalue = extractvalue { float, i64 } %load, 1
  store i64 %extractvalue, ptr %out, align 8
  ret void
}
