; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %alloca = alloca [2 x target("spirv.Image", i32, 5, 2, 0, 0, 1, 0)], align 8
  %handle = call target("spirv.Image", i32, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %add = add i32 0, 0
  %gep = getelementptr [2 x target("spirv.Image", i32, 5, 2, 0, 0, 1, 0)], ptr %alloca, i32 0, i32 %add
  store target("spirv.Image", i32, 5, 2, 0, 0, 1, 0) %handle, ptr %gep, align 8
  ret void
}

declare target("spirv.Image", i32, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
