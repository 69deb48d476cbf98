; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(10) global [3 x i16] zeroinitializer, align 2

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %gep = getelementptr [3 x i16], ptr addrspace(10) @g, i32 0, i32 1
  br label %bb
bb:
  %load = load i16, ptr addrspace(10) %gep, align 2
  ret void
}
