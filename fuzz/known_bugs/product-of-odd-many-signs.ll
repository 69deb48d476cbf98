; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:1f

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, i8 %arg) {
  %trunc = trunc i8 %arg to i5
  %bitcast = bitcast i5 %trunc to <5 x i1>
  %sext = sext <5 x i1> %bitcast to <5 x i32>
  %product = call i32 @llvm.vector.reduce.mul.v5i32(<5 x i32> %sext)
  store i32 %product, ptr %out, align 4
  ret void
}

declare i32 @llvm.vector.reduce.mul.v5i32(<5 x i32>)
