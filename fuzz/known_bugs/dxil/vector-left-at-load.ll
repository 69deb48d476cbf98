; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r9\00"

define void @k() "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %handle = call target("dx.RawBuffer", <2 x i16>, 0, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_v2i16_0_0t(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_v2i16_0_0t(target("dx.RawBuffer", <2 x i16>, 0, 0) %handle, i32 0)
  %load = load <2 x i16>, ptr %getpointer, align 4
  %bitcast = bitcast <2 x i16> %load to i32
  ret void
}

declare target("dx.RawBuffer", <2 x i16>, 0, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_v2i16_0_0t(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_v2i16_0_0t(target("dx.RawBuffer", <2 x i16>, 0, 0), i32)
