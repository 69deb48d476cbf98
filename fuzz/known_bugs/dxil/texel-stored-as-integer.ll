; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.TypedBuffer", float, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %wave = call i32 @llvm.dx.wave.reduce.min.i32(i32 31)
  %bitcast = bitcast i32 %wave to float
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.TypedBuffer", float, 1, 0, 0) %handle, i32 0)
  store float %bitcast, ptr %getpointer, align 4
  ret void
}

declare target("dx.TypedBuffer", float, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare i32 @llvm.dx.wave.reduce.min.i32(i32)
declare ptr @llvm.dx.resource.getpointer(target("dx.TypedBuffer", float, 1, 0, 0), i32)
