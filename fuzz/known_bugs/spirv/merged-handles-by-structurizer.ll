; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r4\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %icmp = icmp eq i16 0, 0
  br i1 %icmp, label %bb1, label %bb
bb:
  ret void
bb1:
  %icmp1 = icmp eq i32 0, 1
  br i1 %icmp1, label %bb, label %bb2
bb2:
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1) %handle, i32 0)
  br label %bb3
bb3:
  store float 0xC160000020000000, ptr addrspace(11) %getpointer, align 4
  br label %bb
}

declare target("spirv.VulkanBuffer", [0 x float], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x float], 12, 1), i32)
