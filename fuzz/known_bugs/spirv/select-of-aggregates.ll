; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %select = select i1 true, { i16 } { i16 7 }, { i16 } { i16 0 }
  ret void
}
