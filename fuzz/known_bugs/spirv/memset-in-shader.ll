; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:8

target triple = "spirv-unknown-vulkan1.3-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"b3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("spirv.VulkanBuffer", [0 x i32], 12, 0) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 0) %handle, i32 0)
  %alloca = alloca [4 x i64], align 8
  %handle1 = call target("spirv.VulkanBuffer", [0 x i64], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  call void @llvm.memset.p0.i64(ptr align 8 %alloca, i8 0, i64 32, i1 false)
  %load = load i32, ptr addrspace(11) %getpointer, align 4
  %gep2 = getelementptr [4 x i64], ptr %alloca, i32 0, i32 %load
  %load1 = load i64, ptr %gep2, align 8
  %getpointer1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 1) %handle1, i32 0)
  store i64 %load1, ptr addrspace(11) %getpointer1, align 8
  ret void
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
