; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg hex:0000000000000000000000000000ffff

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i128 %arg) {
  %umul = call i128 @llvm.umul.fix.sat.i128(i128 137438953471, i128 %arg, i32 91)
  store i128 %umul, ptr %out, align 16
  ret void
}

declare i128 @llvm.umul.fix.sat.i128(i128, i128, i32)
