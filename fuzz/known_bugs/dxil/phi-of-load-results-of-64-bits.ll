; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
entry:
  %handle = call target("dx.TypedBuffer", double, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %load = call { double, i1 } @llvm.dx.resource.load.typedbuffer(target("dx.TypedBuffer", double, 1, 0, 0) %handle, i32 0)
  br label %bb
bb:
  %phi = phi { double, i1 } [ %load, %entry ]
  ret void
}

declare target("dx.TypedBuffer", double, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare { double, i1 } @llvm.dx.resource.load.typedbuffer(target("dx.TypedBuffer", double, 1, 0, 0), i32)
