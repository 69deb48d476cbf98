; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg zeros:16

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i96 %arg) {
  %udiv = call i96 @llvm.udiv.fix.sat.i96(i96 %arg, i96 3, i32 48)
  store i96 %udiv, ptr %out, align 16
  ret void
}

declare i96 @llvm.udiv.fix.sat.i96(i96, i96, i32)
