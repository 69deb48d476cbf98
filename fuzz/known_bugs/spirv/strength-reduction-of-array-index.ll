; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@out.name = private constant [4 x i8] c"out\00"
@table = internal addrspace(10) global [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %out = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @out.name)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %add, %loop ]
  %gep = getelementptr [4 x i32], ptr addrspace(10) @table, i32 0, i32 %i
  %load = load i32, ptr addrspace(10) %gep, align 4
  %add = add i32 %sum, %load
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 4
  br i1 %more, label %loop, label %exit

exit:
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %out, i32 0)
  store i32 %add, ptr addrspace(11) %ptr, align 4
  ret void
}
