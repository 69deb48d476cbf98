; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:24
; WARPSMITH: --arg zeros:24
; WARPSMITH: --arg zeros:12

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"b2\00"
@g2 = private constant [3 x i8] c"b4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x <3 x i64>], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g2)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i64>], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x <3 x i64>], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i64>], 12, 0) %handle1, i32 0)
  %handle2 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g)
  %load = load <3 x i64>, ptr addrspace(11) %getpointer, align 32
  %load1 = load <3 x i64>, ptr addrspace(11) %getpointer1, align 32
  %add = add <3 x i64> %load, %load1
  %and = and <3 x i64> %add, <i64 1, i64 1, i64 1>
  %icmp = icmp ne <3 x i64> %and, zeroinitializer
  %extractelement = extractelement <3 x i1> %icmp, i32 0
  %zext = zext i1 %extractelement to i32
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle2, i32 0)
  store i32 %zext, ptr addrspace(11) %getpointer2, align 4
  %extractelement1 = extractelement <3 x i1> %icmp, i32 1
  %zext1 = zext i1 %extractelement1 to i32
  %getpointer3 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle2, i32 2)
  store i32 %zext1, ptr addrspace(11) %getpointer3, align 4
  ret void
}
