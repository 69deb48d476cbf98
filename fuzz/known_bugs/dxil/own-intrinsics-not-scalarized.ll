; WARPSMITH: -O2 --grid 1 --block 1

target triple = "dxilv1.3-unknown-shadermodel6.3-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %wave = call <2 x i64> @llvm.dx.wave.readlane.v2i64(<2 x i64> zeroinitializer, i32 0)
  ret void
}

declare <2 x i64> @llvm.dx.wave.readlane.v2i64(<2 x i64>, i32)
