; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:48
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg zeros:32

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i32 %arg, i160 %arg1) {
  %load = load <2 x i160>, ptr %out, align 64
  %insertelement = insertelement <2 x i160> %load, i160 %arg1, i32 %arg
  store <2 x i160> %insertelement, ptr %out, align 64
  ret void
}
