; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.Image", i32, 5, 2, 0, 0, 2, 35) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", i32, 5, 2, 0, 0, 2, 35) %handle, i32 0)
  store <2 x i32> zeroinitializer, ptr addrspace(11) %getpointer, align 8
  ret void
}

declare target("spirv.Image", i32, 5, 2, 0, 0, 2, 35) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", i32, 5, 2, 0, 0, 2, 35), i32)
