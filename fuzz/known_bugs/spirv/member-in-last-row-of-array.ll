; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:0

target triple = "spirv-unknown-vulkan1.3-compute"

@g = external addrspace(12) global <{ [1 x <{ i16, target("spirv.Padding", 14) }>], i16 }>
@g1 = external addrspace(12) global half
@g2 = external addrspace(12) global i32
@g3 = global target("spirv.VulkanBuffer", <{ <{ [1 x <{ i16, target("spirv.Padding", 14) }>], i16 }>, half, target("spirv.Padding", 4), i32 }>, 2, 0) poison
@g4 = private constant [3 x i8] c"r2\00"
@g5 = private constant [3 x i8] c"r5\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", <{ <{ [1 x <{ i16, target("spirv.Padding", 14) }>], i16 }>, half, target("spirv.Padding", 4), i32 }>, 2, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g4)
  store target("spirv.VulkanBuffer", <{ <{ [1 x <{ i16, target("spirv.Padding", 14) }>], i16 }>, half, target("spirv.Padding", 4), i32 }>, 2, 0) %handle, ptr @g3, align 8
  %handle1 = call target("spirv.VulkanBuffer", [0 x i16], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g5)
  %load = load i16, ptr addrspace(12) @g, align 2
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1) %handle1, i32 0)
  store i16 %load, ptr addrspace(11) %getpointer, align 2
  ret void
}

declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1), i32)

!hlsl.cbs = !{!0}
!0 = !{ptr @g3, ptr addrspace(12) @g, ptr addrspace(12) @g1, ptr addrspace(12) @g2}
