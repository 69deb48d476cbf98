; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %alloca = alloca [4 x <2 x i16>], align 4
  %gep = getelementptr [4 x <2 x i16>], ptr %alloca, i32 0, i32 0
  store <2 x i16> <i16 1, i16 1>, ptr %gep, align 4
  ret void
}
