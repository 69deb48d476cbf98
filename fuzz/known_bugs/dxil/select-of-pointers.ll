; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"
@g1 = private constant [3 x i8] c"r2\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load i32, ptr %getpointer, align 4
  %icmp = icmp eq i32 %load, 0
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle1, i32 48)
  %select = select i1 %icmp, ptr %getpointer1, ptr %getpointer
  ret void
}
