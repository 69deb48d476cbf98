; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:000000000300000000000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %data = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 0)
  %n = load i32, ptr addrspace(11) %ptr, align 4
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 1)
  %limit = load i32, ptr addrspace(11) %ptr1, align 4
  switch i32 %n, label %loop [ i32 0, label %bb1 i32 1, label %bb2 i32 2, label %exit i32 3, label %bb3 i32 4, label %loop i32 5, label %bb1 i32 6, label %bb2 ]

loop:
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %limit
  br i1 %more, label %loop, label %exit

bb1:
  br label %exit

bb2:
  br label %exit

bb3:
  br label %exit

exit:
  %phi = phi i32 [ %next, %loop ], [ 10, %bb1 ], [ 20, %bb2 ], [ 30, %entry ], [ 40, %bb3 ]
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 2)
  store i32 %phi, ptr addrspace(11) %ptr2, align 4
  ret void
}
