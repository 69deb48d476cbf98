; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %handle = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %handle, i32 0)
  %load = load <2 x i16>, ptr %getpointer, align 4
  %extractelement = extractelement <2 x i16> %load, i64 4000000000
  ret void
}

declare target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0), i32)
