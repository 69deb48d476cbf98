; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0100000002000000
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr byval({ i32, i32 }) align 4 %pair, ptr %out) {
  %icmp = icmp eq ptr %pair, %out
  %zext = zext i1 %icmp to i32
  store i32 %zext, ptr %out, align 4
  ret void
}
