; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@in.name = private constant [3 x i8] c"in\00"
@a.name = private constant [2 x i8] c"a\00"
@b.name = private constant [2 x i8] c"b\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %in = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %a = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @a.name)
  %b = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @b.name)
  %array = alloca [2 x target("spirv.VulkanBuffer", [0 x i32], 12, 1)], align 8
  %second = getelementptr [2 x target("spirv.VulkanBuffer", [0 x i32], 12, 1)], ptr %array, i32 0, i32 1
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) %b, ptr %second, align 8
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 0)
  %index = load i32, ptr addrspace(11) %ptr, align 4
  %gep = getelementptr [2 x target("spirv.VulkanBuffer", [0 x i32], 12, 1)], ptr %array, i32 0, i32 %index
  %handle = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %gep, align 8
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle, i32 0)
  store i32 7, ptr addrspace(11) %ptr1, align 4
  ret void
}
