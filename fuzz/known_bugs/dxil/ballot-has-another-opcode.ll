; WARPSMITH: -O2 --grid 1 --block 1

target triple = "dxilv1.6-unknown-shadermodel6.6-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %wave = call <4 x i32> @llvm.dx.wave.ballot(i1 false)
  ret void
}

declare <4 x i32> @llvm.dx.wave.ballot(i1)
