; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i64 %arg, ptr %out, ptr %p) {
  %cttz = call i64 @llvm.cttz.i64(i64 %arg, i1 true)
  %icmp = icmp ugt i64 %cttz, 1
  store i1 %icmp, ptr %out, align 1
  store i32 1, ptr %p, align 4
  ret void
}

declare i64 @llvm.cttz.i64(i64, i1)
