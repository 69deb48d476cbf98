; WARPSMITH: --arch sm_80 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:0100000002000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr byval({ i32, i32 }) align 4 %pair) noinline {
  %load = load volatile i32, ptr %pair, align 4
  ret i32 %load
}

define ptx_kernel void @k(ptr %out, ptr %in) {
  %call = call i32 @f(ptr byval({ i32, i32 }) align 4 %in)
  store i32 %call, ptr %out, align 4
  ret void
}
