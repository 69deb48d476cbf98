; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %zext = zext i8 0 to i32
  ret void
}
