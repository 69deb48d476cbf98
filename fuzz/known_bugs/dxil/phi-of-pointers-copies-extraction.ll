; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:192
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r2\00"
@g2 = private constant [3 x i8] c"r6\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.TypedBuffer", half, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", half, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %handle2 = call target("dx.RawBuffer", half, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @g2)
  %load = call { half, i1 } @llvm.dx.resource.load.typedbuffer(target("dx.TypedBuffer", half, 1, 0, 0) %handle, i32 64)
  %extractvalue = extractvalue { half, i1 } %load, 0
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  %icmp = icmp sgt i32 %thread, 0
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 0, 0) %handle1, i32 0)
  %load1 = load half, ptr %getpointer, align 2
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 0, 0) %handle1, i32 0)
  %load2 = load half, ptr %getpointer1, align 2
  br i1 %icmp, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi half [ %load1, %entry ], [ %load2, %bb ]
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 1, 0) %handle2, i32 0)
  store half %extractvalue, ptr %getpointer2, align 2
  %getpointer3 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 1, 0) %handle2, i32 0)
  store half %phi, ptr %getpointer3, align 2
  ret void
}

declare { half, i1 } @llvm.dx.resource.load.typedbuffer(target("dx.TypedBuffer", half, 1, 0, 0), i32)
declare i32 @llvm.dx.thread.id(i32)
