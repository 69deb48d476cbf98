; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %trunc = trunc i8 127 to i4
  %lshr = lshr i4 %trunc, 0
  %zext = zext i4 %lshr to i32
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle, i32 2)
  store i32 %zext, ptr addrspace(11) %getpointer, align 4
  ret void
}

declare target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1), i32)
