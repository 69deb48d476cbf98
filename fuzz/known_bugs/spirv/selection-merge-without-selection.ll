; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0100000000000000

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %data = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 0)
  %start = load i32, ptr addrspace(11) %ptr, align 4
  br label %loop

loop:
  %state = phi i32 [ %start, %entry ], [ %next, %latch ]
  switch i32 %state, label %bb [ i32 0, label %bb1 i32 1, label %bb2 i32 2, label %latch i32 3, label %bb i32 4, label %bb1 i32 5, label %bb2 ]

bb:
  br label %latch

bb1:
  br label %latch

bb2:
  br label %latch

latch:
  %next = phi i32 [ 32, %bb ], [ 1, %bb1 ], [ 8, %bb2 ], [ 7, %loop ]
  %more = icmp slt i32 %next, 8
  br i1 %more, label %loop, label %exit

exit:
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 1)
  store i32 %next, ptr addrspace(11) %ptr1, align 4
  ret void
}
