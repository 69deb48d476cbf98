; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:ff00000000000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %data = call target("spirv.VulkanBuffer", [0 x i64], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 1) %data, i32 0)
  %x = load i64, ptr addrspace(11) %ptr, align 8
  %ctpop = call i64 @llvm.ctpop.i64(i64 %x)
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i64], 12, 1) %data, i32 0)
  store i64 %ctpop, ptr addrspace(11) %ptr1, align 8
  ret void
}

declare i64 @llvm.ctpop.i64(i64)
