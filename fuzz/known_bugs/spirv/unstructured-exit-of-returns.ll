; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %and = and i1 true, false
  br i1 %and, label %bb, label %bb1
bb:
  ret void
bb1:
  %and1 = and i1 true, false
  br i1 %and1, label %bb2, label %bb3
bb2:
  ret void
bb3:
  %icmp = icmp ult i32 0, 0
  br i1 %icmp, label %bb4, label %bb5
bb4:
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0) %handle, i32 0)
  br label %bb5
bb5:
  ret void
}

declare target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0), i32)
