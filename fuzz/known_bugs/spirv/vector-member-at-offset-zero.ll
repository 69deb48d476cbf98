; WARPSMITH: -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:16

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = external addrspace(12) global <2 x double>
@g1 = global target("spirv.VulkanBuffer", <{ <2 x double> }>, 2, 0) poison
@g2 = private constant [3 x i8] c"r0\00"
@g3 = private constant [3 x i8] c"b2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g3)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", <{ <2 x double> }>, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g2)
  store target("spirv.VulkanBuffer", <{ <2 x double> }>, 2, 0) %handle1, ptr @g1, align 8
  %gep = getelementptr <2 x double>, ptr addrspace(12) @g, i32 0
  %load = load <2 x double>, ptr addrspace(12) %gep, align 16
  store <2 x double> %load, ptr addrspace(11) %getpointer, align 16
  ret void
}

declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <2 x double>], 12, 1), i32)

!hlsl.cbs = !{!0}
!0 = !{ptr @g1, ptr addrspace(12) @g}
