; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %phi1, %bb4 ]
  switch i32 %phi, label %bb1 [ i32 0, label %bb2 i32 1, label %bb3 i32 2, label %bb4 i32 3, label %bb1 i32 4, label %bb2 i32 5, label %bb3 ]
bb1:
  br label %bb4
bb2:
  br label %bb4
bb3:
  br label %bb4
bb4:
  %phi1 = phi i32 [ 32, %bb1 ], [ 1, %bb2 ], [ 8, %bb3 ], [ 7, %bb ]
  %icmp = icmp slt i32 1, 1
  br i1 %icmp, label %bb, label %bb5
bb5:
  ret void
}
