; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg hex:0000000001000000
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@in.name = private constant [3 x i8] c"in\00"
@out.name = private constant [4 x i8] c"out\00"
@tile = internal addrspace(3) global [2 x i32] undef, align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %in = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %out = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @out.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 0)
  %i = load i32, ptr addrspace(11) %ptr, align 4
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 1)
  %j = load i32, ptr addrspace(11) %ptr1, align 4
  %first = getelementptr [2 x i32], ptr addrspace(3) @tile, i32 0, i32 %i
  store i32 7, ptr addrspace(3) %first, align 4
  %second = getelementptr [2 x i32], ptr addrspace(3) @tile, i32 0, i32 %j
  store i32 9, ptr addrspace(3) %second, align 4
  %load = load i32, ptr addrspace(3) %first, align 4
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %out, i32 0)
  store i32 %load, ptr addrspace(11) %ptr2, align 4
  ret void
}
