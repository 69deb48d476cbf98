; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = global i1 true, align 1

define ptx_kernel void @k(ptr %out) {
  %load = load i1, ptr @g, align 1
  %zext = zext i1 %load to i8
  store i8 %zext, ptr %out, align 1
  ret void
}
