; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"r5\00"
@g2 = private constant [3 x i8] c"r6\00"
@g3 = private constant [3 x i8] c"b8\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g3)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i16], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %handle2 = call target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g2)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  switch i32 %load, label %bb [ i32 1, label %bb1 i32 2, label %bb2 ]
bb:
  %handle3 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 3, i32 1, i32 0, ptr @g)
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle3, i32 0)
  store i32 0, ptr addrspace(11) %getpointer1, align 4
  br label %bb2
bb1:
  %trunc = trunc i32 107302748 to i1
  %sext = sext i1 %trunc to i16
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1) %handle1, i32 0)
  store i16 %sext, ptr addrspace(11) %getpointer2, align 2
  br label %bb2
bb2:
  %trunc1 = trunc i32 107302748 to i1
  br i1 %trunc1, label %bb3, label %bb4
bb3:
  %getpointer3 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0) %handle2, i32 0)
  br label %bb4
bb4:
  ret void
}
