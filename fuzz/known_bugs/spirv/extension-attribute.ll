; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:1400

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@data.name = private constant [5 x i8] c"data\00"

define internal i16 @f(i16 zeroext %x) {
  %add = add i16 %x, 1
  ret i16 %add
}

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %data = call target("spirv.VulkanBuffer", [0 x i16], 12, 1) @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @data.name)
  %ptr = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1) %data, i32 0)
  %x = load i16, ptr addrspace(11) %ptr, align 2
  %call = call i16 @f(i16 zeroext %x)
  %ptr1 = call ptr addrspace(11) @llvm.spv.resource.getpointer(target("spirv.VulkanBuffer", [0 x i16], 12, 1) %data, i32 0)
  store i16 %call, ptr addrspace(11) %ptr1, align 2
  ret void
}
