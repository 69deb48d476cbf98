; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %trunc = trunc i32 0 to i1
  %smax = call i1 @llvm.smax.i1(i1 %trunc, i1 false)
  %zext = zext i1 %smax to i32
  ret void
}

declare i1 @llvm.smax.i1(i1, i1)
