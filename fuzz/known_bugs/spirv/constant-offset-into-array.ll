; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg hex:090000000700000000000000

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"
@tile = internal addrspace(3) global [32 x i32] undef, align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %data = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 0)
  %index = load i32, ptr addrspace(11) %ptr, align 4
  %icmp = icmp eq i32 %index, 1
  br i1 %icmp, label %exit, label %then

then:
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 1)
  %x = load i32, ptr addrspace(11) %ptr1, align 4
  br label %exit

exit:
  %phi = phi i32 [ %x, %then ], [ 7, %entry ]
  %gep = getelementptr [32 x i32], ptr addrspace(3) @tile, i32 0, i32 %index
  store i32 %phi, ptr addrspace(3) %gep, align 4
  %gep1 = getelementptr [32 x i32], ptr addrspace(3) @tile, i32 0, i32 9
  %load = load i32, ptr addrspace(3) %gep1, align 4
  %ptr2 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %data, i32 2)
  store i32 %load, ptr addrspace(11) %ptr2, align 4
  ret void
}
