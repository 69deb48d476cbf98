; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:05000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global ptr @f, align 8

define i32 @f(i24 %bytes) {
  %zext = zext i24 %bytes to i32
  ret i32 %zext
}

define ptx_kernel void @k(ptr %out, i32 %x) {
  %load = load ptr, ptr addrspace(1) @g, align 8
  %trunc = trunc i32 %x to i24
  %call = call i32 %load(i24 %trunc)
  store i32 %call, ptr %out, align 4
  ret void
}
