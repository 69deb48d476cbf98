; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:384

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"b2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x i64], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 1) %handle, i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle1, i32 0)
  %load = load i32, ptr addrspace(11) %getpointer1, align 4
  %getpointer2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle1, i32 64)
  %load1 = load i32, ptr addrspace(11) %getpointer2, align 4
  %sext = sext i32 %load to i64
  %sext1 = sext i32 %load1 to i64
  %add = add i64 %sext, %sext1
  %biased = add i64 %add, 2147483648
  %overflows = icmp ugt i64 %biased, 4294967295
  %flag = zext i1 %overflows to i64
  store i64 %flag, ptr addrspace(11) %getpointer, align 8
  ret void
}

