; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r0\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %pointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0) %handle, i32 0)
  %x = load float, ptr %pointer, align 4
  %size = call float @llvm.fabs.f32(float %x)
  %huge = fcmp oeq float %size, 0x7FF0000000000000
  %zero = fcmp oeq float %x, 0.0
  %either = or i1 %huge, %zero
  %z = uitofp i1 %either to float
  store float %z, ptr %pointer, align 4
  ret void
}
