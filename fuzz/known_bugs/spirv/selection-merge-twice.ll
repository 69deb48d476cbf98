; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %alloca = alloca i32, align 4
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  switch i32 %load, label %bb [ i32 1, label %bb3 ]
bb:
  %trunc = trunc i32 -2147483648 to i1
  br i1 %trunc, label %bb1, label %bb2
bb1:
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %handle1, i32 0)
  br label %bb2
bb2:
  br label %bb3
bb3:
  %trunc1 = trunc i32 -2147483648 to i1
  br i1 %trunc1, label %bb4, label %bb5
bb4:
  store i32 2, ptr %alloca, align 4
  br label %bb5
bb5:
  ret void
}
