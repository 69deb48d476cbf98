; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:96
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, double %arg, i1 %arg1, ptr %out, ptr %in1, ptr %out1, ptr %out2, ptr %out3, i8 %arg2, i8 %arg3, i32 %arg4) {
  %gep = getelementptr i8, ptr %out, i32 72
  %load = load double, ptr %in, align 2
  %copysign = call double @llvm.copysign.f64(double %arg, double %load)
  store double %copysign, ptr %out, align 8
  store i16 1, ptr %gep, align 2
  %load1 = load i8, ptr %in1, align 1
  store i8 %load1, ptr %gep, align 1
  store i32 %arg4, ptr %out, align 4
  store i8 %arg2, ptr %out, align 1
  store i8 %arg3, ptr %out1, align 1
  store i1 %arg1, ptr %out2, align 1
  store double %load, ptr %out3, align 8
  ret void
}

declare double @llvm.copysign.f64(double, double)
