; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg hex:0000803f
; WARPSMITH: --arg hex:00000040
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@in.name = private constant [3 x i8] c"in\00"
@a.name = private constant [2 x i8] c"a\00"
@b.name = private constant [2 x i8] c"b\00"
@out.name = private constant [4 x i8] c"out\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %in = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %a = call target("spirv.VulkanBuffer", [0 x float], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @a.name)
  %b = call target("spirv.VulkanBuffer", [0 x float], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @b.name)
  %out = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr @out.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 0)
  %n = load i32, ptr addrspace(11) %ptr, align 4
  %icmp = icmp sgt i32 %n, 0
  %select = select i1 %icmp, target("spirv.VulkanBuffer", [0 x float], 12, 0) %a, target("spirv.VulkanBuffer", [0 x float], 12, 0) %b
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 0) %select, i32 0)
  %x = load float, ptr addrspace(11) %ptr1, align 4
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %out, i32 0)
  store float %x, ptr addrspace(11) %ptr2, align 4
  ret void
}
