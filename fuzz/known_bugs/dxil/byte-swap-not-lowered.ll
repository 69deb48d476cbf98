; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r7\00"
@g1 = private constant [4 x i8] c"b10\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i16, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 0, 0) %handle, i32 0)
  %handle1 = call target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load i16, ptr %getpointer, align 2
  %shl = shl i16 %load, 8
  %ashr = ashr i16 %load, 8
  %and = and i16 %ashr, 1
  %or = or i16 %shl, %and
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 0)
  store i16 %or, ptr %getpointer1, align 2
  ret void
}
