; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg hex:0100000000000000
; WARPSMITH: --arg zeros:8

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"b6\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i64, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i64, 0, 0) %handle, i32 0)
  %alloca = alloca target("dx.RawBuffer", float, 1, 0), align 4
  %load = load i64, ptr %getpointer, align 8
  %icmp = icmp ne i64 %load, 0
  br i1 %icmp, label %bb, label %bb1
bb:
  %handle1 = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  store target("dx.RawBuffer", float, 1, 0) %handle1, ptr %alloca, align 4
  br label %bb1
bb1:
  %load1 = load target("dx.RawBuffer", float, 1, 0), ptr %alloca, align 4
  call void @llvm.dx.resource.store.rawbuffer(target("dx.RawBuffer", float, 1, 0) %load1, i32 1, i32 0, float 255.0)
  ret void
}

declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i64, 0, 0), i32)
declare void @llvm.dx.resource.store.rawbuffer(target("dx.RawBuffer", float, 1, 0), i32, i32, float)
