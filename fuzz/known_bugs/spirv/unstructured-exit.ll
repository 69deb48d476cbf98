; WARPSMITH: -O2 --grid 1 --block 1

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G10"
target triple = "spirv-unknown-vulkan1.3-compute"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
entry:
  %icmp = icmp eq i32 3, 0
  br i1 %icmp, label %bb3, label %bb
bb:
  %icmp1 = icmp eq i32 4, 2
  br i1 %icmp1, label %bb3, label %bb1
bb1:
  %icmp2 = icmp eq i32 4, 3
  br i1 %icmp2, label %bb3, label %bb2
bb2:
  %icmp3 = icmp eq i32 3, 3
  br label %bb3
bb3:
  ret void
}
