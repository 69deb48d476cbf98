; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %fabs = call double @llvm.fabs.f64(double -5.75)
  %fmul = fmul double %fabs, 0.0
  %fcmp = fcmp olt double %fmul, 0.0
  %fneg = fneg double %fmul
  %select = select i1 %fcmp, double %fneg, double %fmul
  ret void
}

declare double @llvm.fabs.f64(double)
