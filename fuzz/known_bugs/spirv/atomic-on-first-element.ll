; WARPSMITH: -O2 --grid 1 --block 1

target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(3) global [1 x i32] undef, align 4

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %gep = getelementptr [1 x i32], ptr addrspace(3) @g, i32 0, i32 0
  %atomicrmw = atomicrmw umax ptr addrspace(3) %gep, i32 0 syncscope("workgroup") monotonic, align 4
  ret void
}
