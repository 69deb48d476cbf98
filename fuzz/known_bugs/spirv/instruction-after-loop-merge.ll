; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %add, %bb2 ]
  br label %bb1
bb1:
  %sub = sub i32 %phi, -131072
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle, i32 0)
  store i32 %sub, ptr addrspace(11) %getpointer, align 4
  %icmp = icmp ne i32 0, 0
  br i1 %icmp, label %bb1, label %bb2
bb2:
  %add = add i32 %phi, 1
  %icmp1 = icmp slt i32 %phi, 2
  br i1 %icmp1, label %bb, label %bb3
bb3:
  ret void
}

declare target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1), i32)
