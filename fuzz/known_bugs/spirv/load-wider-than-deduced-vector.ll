; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.Image", float, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 1, 0) %handle, i32 0)
  %load = load <4 x float>, ptr addrspace(11) %getpointer, align 16
  %load1 = load <2 x float>, ptr addrspace(11) %getpointer, align 8
  ret void
}

declare target("spirv.Image", float, 5, 2, 0, 0, 1, 0) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.Image", float, 5, 2, 0, 0, 1, 0), i32)
