; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0) %handle, i32 0)
  %load = load i16, ptr addrspace(11) %getpointer, align 2
  switch i16 %load, label %bb [ i16 1, label %bb3 i16 2, label %bb4 i16 3, label %bb5 i16 4, label %bb i16 5, label %bb3 i16 6, label %bb4 i16 7, label %bb5 ]
bb:
  %icmp = icmp ne i16 0, 0
  br i1 %icmp, label %bb2, label %bb1
bb1:
  %phi = phi i32 [ 0, %bb ], [ %add, %bb1 ]
  %add = add i32 %phi, 1
  %icmp1 = icmp ne i32 %phi, 3
  br i1 %icmp1, label %bb1, label %bb2
bb2:
  br label %bb6
bb3:
  br label %bb6
bb4:
  br label %bb6
bb5:
  br label %bb6
bb6:
  %phi1 = phi i64 [ 1, %bb2 ], [ 32, %bb3 ], [ 1, %bb4 ], [ 0, %bb5 ]
  %icmp2 = icmp ne i64 %phi1, 0
  br i1 %icmp2, label %bb7, label %bb7
bb7:
  ret void
}

declare target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0), i32)
