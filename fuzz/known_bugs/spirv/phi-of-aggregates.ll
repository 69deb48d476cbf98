; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"b4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x [1 x i64]], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x [1 x i64]], 12, 1) %handle, i32 0)
  %load = load [1 x i64], ptr addrspace(11) %getpointer, align 8
  %icmp = icmp uge i32 0, 0
  br i1 %icmp, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi [1 x i64] [ [i64 63], %entry ], [ %load, %bb ]
  store [1 x i64] %phi, ptr addrspace(11) %getpointer, align 8
  ret void
}

declare target("spirv.VulkanBuffer", [0 x [1 x i64]], 12, 1) @llvm.spv.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x [1 x i64]], 12, 1), i32)
