; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg zeros:48

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"b6\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <3 x i32>], 12, 1) %handle, i32 0)
  %alloca = alloca [4 x <3 x i32>], align 16
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %gep = getelementptr [4 x <3 x i32>], ptr %alloca, i32 0, i32 3
  store <3 x i32> zeroinitializer, ptr %gep, align 4
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle1, i32 9)
  %load = load i32, ptr addrspace(11) %getpointer1, align 4
  %gep1 = getelementptr [4 x <3 x i32>], ptr %alloca, i32 0, i32 %load
  %load1 = load <3 x i32>, ptr %gep1, align 4
  store <3 x i32> %load1, ptr addrspace(11) %getpointer, align 4
  ret void
}
