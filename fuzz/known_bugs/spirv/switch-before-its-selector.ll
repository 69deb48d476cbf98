; WARPSMITH: -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:0

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  switch i32 2, label %bb [ i32 0, label %bb3 i32 1, label %bb4 i32 2, label %bb5 i32 3, label %bb i32 4, label %bb3 i32 5, label %bb4 ]
bb:
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 3)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  br label %bb1
bb1:
  %phi = phi i32 [ %load, %bb ], [ zeroinitializer, %bb2 ]
  switch i32 %phi, label %bb2 [ i32 64, label %bb2 i32 2147483647, label %bb2 i32 257, label %bb2 i32 20, label %bb2 i32 3, label %bb2 i32 1437139517, label %bb2 i32 -1667099709, label %bb2 ]
bb2:
  br i1 zeroinitializer, label %bb1, label %bb5
bb3:
  br label %bb5
bb4:
  br label %bb5
bb5:
  ret void
}

declare target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0), i32)
