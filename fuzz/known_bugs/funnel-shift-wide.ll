; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:32
; WARPSMITH: --arg zeros:24

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i131 %arg, ptr %out) {
  %fshr = call i131 @llvm.fshr.i131(i131 %arg, i131 %arg, i131 %arg)
  store i131 %fshr, ptr %out, align 32
  ret void
}

declare i131 @llvm.fshr.i131(i131, i131, i131)
