; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(3) global [32 x i16] undef, align 2
@g1 = private constant [3 x i8] c"r0\00"
@g2 = private constant [3 x i8] c"r4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i16], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %thread = call i32 @llvm.spv.thread.id.in.group.i32(i32 0)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i16], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g2)
  switch i32 %thread, label %bb [ i32 1, label %bb1 ]
bb:
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 0) %handle, i32 0)
  %load = load i16, ptr addrspace(11) %getpointer, align 2
  br label %bb1
bb1:
  %phi = phi i16 [ %load, %bb ], [ 7, %entry ]
  %gep = getelementptr [32 x i16], ptr addrspace(3) @g, i32 0, i32 %thread
  store i16 %phi, ptr addrspace(3) %gep, align 2
  %gep1 = getelementptr [32 x i16], ptr addrspace(3) @g, i32 0, i32 9
  %load1 = load i16, ptr addrspace(3) %gep1, align 2
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1) %handle1, i32 0)
  store i16 %load1, ptr addrspace(11) %getpointer1, align 2
  ret void
}

declare i32 @llvm.spv.thread.id.in.group.i32(i32)
