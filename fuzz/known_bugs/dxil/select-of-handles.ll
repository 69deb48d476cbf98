; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:384

target triple = "dxilv1.3-unknown-shadermodel6.3-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"r2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %handle1 = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %handle2 = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load i32, ptr %getpointer, align 4
  %trunc = trunc i32 %load to i1
  %select = select i1 %trunc, target("dx.RawBuffer", float, 1, 0) %handle1, target("dx.RawBuffer", float, 1, 0) %handle2
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0) %select, i32 64)
  store float 1.5, ptr %getpointer1, align 4
  ret void
}
