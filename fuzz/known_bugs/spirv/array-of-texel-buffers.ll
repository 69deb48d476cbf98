; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r4\00"
@g1 = private constant [4 x i8] c"b13\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 13, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %handle, i32 0)
  %group = call i32 @llvm.spv.group.id.i32(i32 0)
  %handle1 = call target("spirv.Image", float, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 4, i32 2, i32 %group, ptr @g)
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 1, 0) %handle1, i32 0)
  %load = load float, ptr addrspace(11) %getpointer1, align 4
  store float %load, ptr addrspace(11) %getpointer, align 4
  ret void
}

declare i32 @llvm.spv.group.id.i32(i32)
