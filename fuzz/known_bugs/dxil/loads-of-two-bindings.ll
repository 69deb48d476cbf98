; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r1\00"
@g2 = private constant [3 x i8] c"r2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %handle2 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g2)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load i32, ptr %getpointer, align 4
  %icmp = icmp slt i32 %load, 0
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle1, i32 0)
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle2, i32 0)
  br i1 %icmp, label %bb, label %bb1
bb:
  %load1 = load i32, ptr %getpointer1, align 4
  br label %bb2
bb1:
  %load2 = load i32, ptr %getpointer2, align 4
  br label %bb2
bb2:
  %phi = phi i32 [ %load1, %bb ], [ %load2, %bb1 ]
  %getpointer3 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle2, i32 0)
  store i32 %phi, ptr %getpointer3, align 4
  ret void
}
