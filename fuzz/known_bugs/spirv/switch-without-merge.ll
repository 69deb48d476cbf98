; WARPSMITH: -O0 --grid 1 --block 1
; WARPSMITH: --arg hex:04000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@in.name = private constant [3 x i8] c"in\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %in = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 0)
  %n = load i32, ptr addrspace(11) %ptr, align 4
  switch i32 %n, label %bb [ i32 0, label %bb2 i32 1, label %bb3 i32 2, label %bb3 i32 3, label %bb3 i32 4, label %bb i32 5, label %bb2 ]
bb:
  br label %bb1
bb1:
  br label %bb3
bb2:
  br label %bb3
bb3:
  ret void
}
