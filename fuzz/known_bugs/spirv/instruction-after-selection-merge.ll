; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:01000000050000000000000000000000

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %data = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 0)
  %n = load i32, ptr addrspace(11) %ptr, align 4
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 1)
  %x = load i32, ptr addrspace(11) %ptr1, align 4
  %icmp = icmp sgt i32 %n, 0
  br i1 %icmp, label %then, label %exit

then:
  %mul = mul i32 %x, %x
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 2)
  store i32 %mul, ptr addrspace(11) %ptr2, align 4
  br label %exit

exit:
  %mul1 = mul i32 %x, %x
  %ptr3 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 3)
  store i32 %mul1, ptr addrspace(11) %ptr3, align 4
  ret void
}
