; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %add1, %bb ]
  %phi1 = phi i32 [ 0, %entry ], [ %add, %bb ]
  %add = add i32 %phi, %phi1
  %add1 = add i32 %phi, 1
  %icmp = icmp ne i32 %phi, %thread
  br i1 %icmp, label %bb, label %bb1
bb1:
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle, i32 0)
  store i32 %add, ptr %getpointer, align 4
  ret void
}

declare target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare i32 @llvm.dx.thread.id(i32)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0), i32)
