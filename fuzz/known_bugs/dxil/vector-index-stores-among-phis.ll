; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"r3\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %handle1 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g1)
  br label %bb
bb:
  %phi = phi <2 x i32> [ zeroinitializer, %entry ]
  %phi1 = phi <2 x i32> [ zeroinitializer, %entry ]
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load i32, ptr %getpointer, align 4
  %insertelement = insertelement <2 x i32> %phi, i32 1, i32 %load
  %extractelement = extractelement <2 x i32> %insertelement, i32 0
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle1, i32 0)
  store i32 %extractelement, ptr %getpointer1, align 4
  ret void
}
