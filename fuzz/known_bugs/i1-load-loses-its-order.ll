; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:01

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr %out1, i1 %arg) {
  %load = load volatile i1, ptr %out1, align 1
  store i1 %arg, ptr %out1, align 1
  %zext = zext i1 %load to i32
  store i32 %zext, ptr %out, align 4
  ret void
}
