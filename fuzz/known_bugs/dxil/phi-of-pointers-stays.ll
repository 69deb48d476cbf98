; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"b7\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", half, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 1, 0) %handle, i32 0)
  %handle1 = call target("dx.RawBuffer", half, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  %mul = mul i32 %thread, 4
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 0, 0) %handle1, i32 0)
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 0, 0) %handle1, i32 %mul)
  %trunc = trunc i32 %mul to i1
  br i1 %trunc, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi ptr [ %getpointer1, %entry ], [ %getpointer2, %bb ]
  %load = load half, ptr %phi, align 2
  store half %load, ptr %getpointer, align 2
  ret void
}

declare i32 @llvm.dx.thread.id(i32)
