; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg hex:00000000000000000000ff7f
; WARPSMITH: --arg zeros:24

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i16, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 0, 0) %handle, i32 5)
  %load = load i16, ptr %getpointer, align 2
  %insertelement = insertelement <2 x i16> poison, i16 %load, i32 0
  %shl = shl <2 x i16> %insertelement, <i16 8, i16 8>
  %icmp = icmp slt <2 x i16> %shl, <i16 1, i16 1>
  %extractelement = extractelement <2 x i1> %icmp, i32 0
  %zext = zext i1 %extractelement to i32
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle1, i32 5)
  store i32 %zext, ptr %getpointer1, align 4
  ret void
}
