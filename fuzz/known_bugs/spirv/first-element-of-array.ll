; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:070000000000000000000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %array = alloca [3 x i32], align 4
  %data = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 0)
  %x = load i32, ptr addrspace(11) %ptr, align 4
  %first = getelementptr [3 x i32], ptr %array, i32 0, i32 0
  store i32 %x, ptr %first, align 4
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 1)
  %index = load i32, ptr addrspace(11) %ptr1, align 4
  %gep = getelementptr [3 x i32], ptr %array, i32 0, i32 %index
  %load = load i32, ptr %gep, align 4
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 2)
  store i32 %load, ptr addrspace(11) %ptr2, align 4
  ret void
}
