; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"r2\00"
@g2 = private constant [3 x i8] c"b8\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g2)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", <{ <4 x i16>, target("spirv.Padding", 8), [2 x <4 x i32>], <{ [3 x <{ <2 x i16>, target("spirv.Padding", 12) }>], <2 x i16> }> }>, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %handle2 = call target("spirv.VulkanBuffer", [0 x float], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g1)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  switch i32 %load, label %bb [ i32 1, label %bb1 i32 2, label %bb1 ]
bb:
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 0) %handle2, i32 0)
  br label %bb1
bb1:
  ret void
}
