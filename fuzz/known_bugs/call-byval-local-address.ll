; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:07000000
; WARPSMITH: --arg hex:09000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr byval({ i32, i32 }) align 4 %pair) noinline {
  %load = load i32, ptr %pair, align 4
  ret i32 %load
}

define ptx_kernel void @k(ptr %out, i32 %x, i32 %y) {
  %pairs = alloca [2 x { i32, i32 }], align 4
  %second = getelementptr inbounds i8, ptr %pairs, i64 8
  store i32 %x, ptr %second, align 4
  %field = getelementptr inbounds i8, ptr %pairs, i64 12
  store i32 %y, ptr %field, align 4
  %call = call i32 @f(ptr byval({ i32, i32 }) align 4 %second)
  store i32 %call, ptr %out, align 4
  ret void
}
