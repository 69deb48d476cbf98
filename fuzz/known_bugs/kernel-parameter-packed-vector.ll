; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg hex:00000000000000001a00000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, { i64, <7 x i1> } %arg) {
  store { i64, <7 x i1> } %arg, ptr %out, align 8
  ret void
}
