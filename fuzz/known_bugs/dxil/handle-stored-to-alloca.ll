; WARPSMITH: -O2 --passes 'always-inline,function(simplifycfg<sink-common-insts;hoist-common-insts>)' --grid 1 --block 1
; WARPSMITH: --arg zeros:0

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r3\00"

define internal void @f() alwaysinline {
  %alloca = alloca target("dx.RawBuffer", half, 0, 0), align 4
  %handle = call target("dx.RawBuffer", half, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  store target("dx.RawBuffer", half, 0, 0) %handle, ptr %alloca, align 4
  ret void
}

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  call void @f()
  ret void
}

declare target("dx.RawBuffer", half, 0, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
