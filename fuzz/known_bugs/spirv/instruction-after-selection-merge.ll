; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"b3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1) %handle, i32 0)
  %bitreverse = call i32 @llvm.bitreverse.i32(i32 0)
  %icmp = icmp slt i32 %bitreverse, 7
  br i1 %icmp, label %bb, label %bb1
bb:
  %and = and i32 %bitreverse, 1
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1) %handle, i32 %and)
  %gep = getelementptr <2 x half>, ptr addrspace(11) %getpointer1, i32 0, i32 0
  store half zeroinitializer, ptr addrspace(11) %gep, align 2
  br label %bb1
bb1:
  %and1 = and i32 %bitreverse, 1
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1) %handle, i32 %and1)
  %load = load <2 x half>, ptr addrspace(11) %getpointer2, align 2
  store <2 x half> %load, ptr addrspace(11) %getpointer, align 4
  ret void
}

declare target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x half>], 12, 1), i32)
declare i32 @llvm.bitreverse.i32(i32)
