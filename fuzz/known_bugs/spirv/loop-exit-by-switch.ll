; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:03000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@in.name = private constant [3 x i8] c"in\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %in = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %in, i32 0)
  %n = load i32, ptr addrspace(11) %ptr, align 4
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  switch i32 %i, label %test [ i32 1, label %latch i32 5, label %exit i32 7, label %exit ]

test:
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %latch

latch:
  %next = add i32 %i, 1
  br label %loop

exit:
  ret void
}
