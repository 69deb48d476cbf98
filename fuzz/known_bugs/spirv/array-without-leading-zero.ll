; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:48
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(3) global [2 x i32] undef, align 4
@g1 = private constant [3 x i8] c"r2\00"
@g2 = private constant [3 x i8] c"r6\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %thread = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g2)
  %gep = getelementptr [2 x i32], ptr addrspace(3) @g, i32 0, i32 %thread
  store i32 0, ptr addrspace(3) %gep, align 4
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 8)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  %gep1 = getelementptr [2 x i32], ptr addrspace(3) @g, i32 0, i32 %load
  %load1 = load i32, ptr addrspace(3) %gep1, align 4
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle1, i32 0)
  store i32 %load1, ptr addrspace(11) %getpointer1, align 4
  ret void
}

declare i32 @llvm.spv.thread.id.in.group.i32(i32)
