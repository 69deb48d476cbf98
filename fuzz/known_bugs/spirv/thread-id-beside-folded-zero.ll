; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(3) global [1 x i32] undef, align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %thread = call i32 @llvm.spv.thread.id.i32(i32 0)
  %add = add i32 0, 0
  %gep = getelementptr [1 x i32], ptr addrspace(3) @g, i32 0, i32 %thread
  %atomicrmw = atomicrmw and ptr addrspace(3) %gep, i32 0 syncscope("workgroup") monotonic, align 4
  ret void
}

declare i32 @llvm.spv.thread.id.i32(i32)
