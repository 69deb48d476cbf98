; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0000000000000000000000000000000000000000000000001f0000000100000000000000000000000000000000000000

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x <{ <4 x i32>, i32 }>], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <{ <4 x i32>, i32 }>], 12, 1) %handle, i32 1)
  %gep = getelementptr <{ <4 x i32>, i32 }>, ptr addrspace(11) %getpointer, i32 0, i32 0
  %gep1 = getelementptr <4 x i32>, ptr addrspace(11) %gep, i32 0, i32 1
  store i32 0, ptr addrspace(11) %gep1, align 4
  ret void
}

declare target("spirv.VulkanBuffer", [0 x <{ <4 x i32>, i32 }>], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x <{ <4 x i32>, i32 }>], 12, 1), i32)
