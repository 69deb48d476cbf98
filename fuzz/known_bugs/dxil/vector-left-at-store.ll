; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:12

target triple = "dxilv1.3-unknown-shadermodel6.3-compute"

@g = private constant [3 x i8] c"r9\00"
@g1 = private constant [4 x i8] c"b11\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %handle1 = call target("dx.TypedBuffer", <3 x i32>, 1, 0, 1) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %load = load i32, ptr %getpointer, align 4
  %insertelement = insertelement <3 x i32> zeroinitializer, i32 %load, i32 2
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.TypedBuffer", <3 x i32>, 1, 0, 1) %handle1, i32 0)
  store <3 x i32> %insertelement, ptr %getpointer1, align 4
  ret void
}
