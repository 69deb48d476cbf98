; WARPSMITH: -O2 --grid 1 --block 1

target triple = "dxilv1.8-unknown-shadermodel6.8-compute"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %alloca = alloca target("dx.RawBuffer", i16, 1, 0), align 4
  %load = load target("dx.RawBuffer", i16, 1, 0), ptr %alloca, align 4
  ret void
}
