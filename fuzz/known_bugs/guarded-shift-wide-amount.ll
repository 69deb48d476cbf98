; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:8d00000000000000
; WARPSMITH: --arg hex:0000000001000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i64 %arg, i64 %arg1) {
  %lshr = lshr i64 %arg, %arg1
  %icmp = icmp uge i64 %arg1, 64
  %select = select i1 %icmp, i64 0, i64 %lshr
  store i64 %select, ptr %out, align 8
  ret void
}
