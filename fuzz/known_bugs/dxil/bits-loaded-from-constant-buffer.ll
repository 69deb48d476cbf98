; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = external addrspace(2) global i32
@g1 = global target("dx.CBuffer", <{ i32 }>) poison
@g2 = private constant [3 x i8] c"r6\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %handle = call target("dx.CBuffer", <{ i32 }>) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g2)
  store target("dx.CBuffer", <{ i32 }>) %handle, ptr @g1, align 4
  %load = load i1, ptr addrspace(2) @g, align 4
  ret void
}

declare target("dx.CBuffer", <{ i32 }>) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)

!hlsl.cbs = !{!0}
!0 = !{ptr @g1, ptr addrspace(2) @g}
