; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:8

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r8\00"
@g1 = private constant [4 x i8] c"b12\00"
@g2 = private constant [4 x i8] c"b13\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i64], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g2)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 0) %handle1, i32 0)
  %handle2 = call target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g)
  %load = load i64, ptr addrspace(11) %getpointer, align 8
  %icmp = icmp ne i64 %load, 0
  br i1 %icmp, label %bb, label %bb1
bb:
  %load1 = load <3 x i32>, ptr addrspace(11) %getpointer1, align 16
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) %handle2, i32 0)
  store <3 x i32> %load1, ptr addrspace(11) %getpointer2, align 16
  br label %bb1
bb1:
  %getpointer3 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) %handle2, i32 0)
  %gep = getelementptr <3 x i32>, ptr addrspace(11) %getpointer3, i32 0, i32 1
  store i32 0, ptr addrspace(11) %gep, align 4
  ret void
}
