; WARPSMITH: -O2 --passes 'always-inline,function(sroa,instcombine<no-verify-fixpoint>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"b4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", half, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 1, 0) %handle, i32 0)
  %load = load half, ptr %getpointer, align 2
  %fneg = fneg half %load
  %fabs = call half @llvm.fabs.f16(half %load)
  %fdiv = fdiv half %fneg, %fabs
  %fneg1 = fneg nnan ninf half %fdiv
  store half %fneg1, ptr %getpointer, align 2
  ret void
}

declare target("dx.RawBuffer", half, 1, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", half, 1, 0), i32)
declare half @llvm.fabs.f16(half)
