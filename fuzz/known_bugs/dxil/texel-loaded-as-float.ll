; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r2\00"
@g1 = private constant [3 x i8] c"b5\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0) %handle, i32 0)
  %handle1 = call target("dx.TypedBuffer", i32, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.TypedBuffer", i32, 1, 0, 0) %handle1, i32 0)
  %load = load i32, ptr %getpointer1, align 4
  %bitcast = bitcast i32 %load to float
  store float %bitcast, ptr %getpointer, align 4
  ret void
}
