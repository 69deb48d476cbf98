; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(10) global [1 x i32] [i32 0], align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %thread = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
  %gep = getelementptr [1 x i32], ptr addrspace(10) @g, i32 0, i32 %thread
  %icmp = icmp uge i32 %thread, 1
  %select = select i1 %icmp, ptr addrspace(10) %gep, ptr addrspace(10) @g
  ret void
}

declare i32 @llvm.spv.thread.id.in.group.i32(i32)
