; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"b5\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", <2 x i16>, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", <2 x i16>, 0, 0) %handle, i32 0)
  %handle1 = call target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load <2 x i16>, ptr %getpointer, align 4
  %and = and <2 x i16> %load, <i16 7, i16 7>
  %udiv = udiv <2 x i16> %and, <i16 3, i16 7>
  %extractelement = extractelement <2 x i16> %udiv, i32 0
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 0)
  store i16 %extractelement, ptr %getpointer1, align 2
  %extractelement1 = extractelement <2 x i16> %udiv, i32 1
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 1)
  store i16 %extractelement1, ptr %getpointer2, align 2
  ret void
}
