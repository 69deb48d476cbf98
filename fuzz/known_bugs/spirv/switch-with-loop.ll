; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"r4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i64], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 0) %handle, i32 0)
  %load = load i64, ptr addrspace(11) %getpointer, align 8
  switch i64 %load, label %bb [ i64 0, label %bb1 i64 1, label %bb2 i64 2, label %bb4 i64 3, label %bb3 i64 4, label %bb i64 5, label %bb1 i64 6, label %bb2 ]
bb:
  %icmp = icmp ult i32 zeroinitializer, 3
  br i1 %icmp, label %bb, label %bb4
bb1:
  br label %bb4
bb2:
  br label %bb4
bb3:
  br label %bb4
bb4:
  %phi = phi i16 [ 31, %bb ], [ 31, %bb1 ], [ 0, %bb2 ], [ 1, %entry ], [ 0, %bb3 ]
  %icmp1 = icmp ule i16 31, %phi
  %zext = zext i1 %icmp1 to i32
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle1, i32 0)
  store i32 %zext, ptr addrspace(11) %getpointer1, align 4
  ret void
}
