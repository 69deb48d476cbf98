; WARPSMITH: -O2 --passes 'sroa,instcombine<no-verify-fixpoint>' --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:192

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"b3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x <4 x i32>], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <4 x i32>], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load <4 x i32>, ptr addrspace(11) %getpointer, align 16
  %extractelement = extractelement <4 x i32> %load, i32 1
  %trunc = trunc i32 %extractelement to i1
  br i1 %trunc, label %bb, label %bb1
bb:
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle1, i32 0)
  store i32 0, ptr addrspace(11) %getpointer1, align 4
  br label %bb1
bb1:
  %extractelement1 = extractelement <4 x i32> %load, i32 0
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle1, i32 32)
  store i32 %extractelement1, ptr addrspace(11) %getpointer2, align 4
  ret void
}
