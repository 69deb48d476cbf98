; WARPSMITH: --arch sm_100 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(bfloat %arg, ptr %out) {
  %insertelement = insertelement <2 x bfloat> zeroinitializer, bfloat %arg, i32 0
  store <2 x bfloat> %insertelement, ptr %out, align 4
  ret void
}
