; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<2 x ptr> %arg, ptr %out) {
  %extractelement = extractelement <2 x ptr> %arg, i32 0
  %load = load i64, ptr %extractelement, align 8
  store i64 %load, ptr %out, align 8
  ret void
}

define ptx_kernel void @k(ptr byval(i64) %byval, ptr %in) {
  %insertelement = insertelement <2 x ptr> poison, ptr %byval, i32 0
  call void @f(<2 x ptr> %insertelement, ptr %in)
  ret void
}
