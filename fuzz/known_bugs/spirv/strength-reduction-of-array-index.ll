; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

@g = internal addrspace(10) global [4 x i16] zeroinitializer, align 2

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %add, %bb ]
  %gep = getelementptr [4 x i16], ptr addrspace(10) @g, i32 0, i32 %phi
  %load = load i16, ptr addrspace(10) %gep, align 2
  %add = add i32 %phi, 1
  %icmp = icmp slt i32 %phi, 2
  br i1 %icmp, label %bb, label %bb1
bb1:
  ret void
}
