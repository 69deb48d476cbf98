; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:3
; WARPSMITH: --arg hex:03000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i24 %arg) {
  %sdiv = call i24 @llvm.sdiv.fix.sat.i24(i24 8388607, i24 %arg, i32 23)
  store i24 %sdiv, ptr %out, align 4
  ret void
}

declare i24 @llvm.sdiv.fix.sat.i24(i24, i24, i32)
