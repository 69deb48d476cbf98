; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:12

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"b7\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g1)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i16, 1, 0) %handle, i32 0)
  %handle1 = call target("dx.RawBuffer", <3 x i32>, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @g)
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", <3 x i32>, 1, 0) %handle1, i32 0)
  %load = load <3 x i32>, ptr %getpointer1, align 4
  %smin = call <3 x i32> @llvm.smin.v3i32(<3 x i32> zeroinitializer, <3 x i32> %load)
  %extractelement = extractelement <3 x i32> %smin, i32 2
  %trunc = trunc i32 %extractelement to i16
  store i16 %trunc, ptr %getpointer, align 2
  ret void
}

declare <3 x i32> @llvm.smin.v3i32(<3 x i32>, <3 x i32>)
