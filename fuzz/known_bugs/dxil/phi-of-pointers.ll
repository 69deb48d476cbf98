; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0

target triple = "dxilv1.8-unknown-shadermodel6.8-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %add, %bb ]
  %phi1 = phi ptr [ %getpointer, %entry ], [ %phi1, %bb ]
  %add = add i32 %phi, 1
  %icmp = icmp ne i32 %phi, 2
  br i1 %icmp, label %bb, label %bb1
bb1:
  ret void
}

declare target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0), i32)
