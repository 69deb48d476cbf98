; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(<{ i4, i8 }> %arg, ptr %out) noinline {
  %extractvalue = extractvalue <{ i4, i8 }> %arg, 1
  store i8 %extractvalue, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %in) {
  call void @f(<{ i4, i8 }> <{ i4 0, i8 1 }>, ptr %in)
  ret void
}
