; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"b3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i16, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 0, 0) %handle, i32 0)
  %handle1 = call target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load i16, ptr %getpointer, align 2
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  switch i32 %thread, label %bb [ i32 0, label %bb1 i32 1, label %bb2 i32 2, label %bb3 i32 3, label %bb i32 4, label %bb1 i32 5, label %bb2 i32 6, label %bb3 ]
bb:
  br label %bb4
bb1:
  br label %bb4
bb2:
  br label %bb4
bb3:
  br label %bb4
bb4:
  %phi = phi i16 [ %load, %bb ], [ %load, %bb1 ], [ 0, %bb2 ], [ 0, %bb3 ]
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 0)
  store i16 %phi, ptr %getpointer1, align 2
  ret void
}

declare i32 @llvm.dx.thread.id(i32)
