; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:24

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"b5\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x double], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  switch i32 %load, label %bb [ i32 65537, label %bb1 ]
bb:
  %fneg = fneg double -5.5
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x double], 12, 1) %handle1, i32 0)
  store double %fneg, ptr addrspace(11) %getpointer1, align 8
  br label %bb1
bb1:
  %fneg1 = fneg double -5.5
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x double], 12, 1) %handle1, i32 2)
  store double %fneg1, ptr addrspace(11) %getpointer2, align 8
  ret void
}
