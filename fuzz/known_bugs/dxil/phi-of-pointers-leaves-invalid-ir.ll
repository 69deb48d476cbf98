; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"r2\00"
@g2 = private constant [3 x i8] c"r5\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %handle2 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g2)
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  %trunc = trunc i32 %thread to i1
  br i1 %trunc, label %bb, label %bb1
bb:
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load i32, ptr %getpointer, align 4
  br label %bb2
bb1:
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle1, i32 0)
  %load1 = load i32, ptr %getpointer1, align 4
  br label %bb2
bb2:
  %phi = phi i32 [ %load, %bb ], [ %load1, %bb1 ]
  %icmp = icmp ugt i32 %phi, 0
  br i1 %icmp, label %bb3, label %bb4
bb3:
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle1, i32 0)
  %load2 = load i32, ptr %getpointer2, align 4
  br label %bb4
bb4:
  %phi1 = phi i32 [ %load2, %bb3 ], [ 0, %bb2 ]
  %getpointer3 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle2, i32 0)
  store i32 %phi1, ptr %getpointer3, align 4
  ret void
}

declare i32 @llvm.dx.thread.id(i32)
