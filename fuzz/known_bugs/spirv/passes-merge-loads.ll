; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r1\00"
@g2 = private constant [3 x i8] c"r2\00"
@g3 = private constant [3 x i8] c"r3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g2)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %handle2 = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g1)
  %handle3 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr @g3)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  %trunc = trunc i32 %load to i1
  br i1 %trunc, label %bb, label %bb1
bb:
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle1, i32 0)
  %load1 = load i32, ptr addrspace(11) %getpointer1, align 4
  br label %bb2
bb1:
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle2, i32 0)
  %load2 = load i32, ptr addrspace(11) %getpointer2, align 4
  br label %bb2
bb2:
  %phi = phi i32 [ %load1, %bb ], [ %load2, %bb1 ]
  %getpointer3 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle3, i32 0)
  store i32 %phi, ptr addrspace(11) %getpointer3, align 4
  ret void
}
