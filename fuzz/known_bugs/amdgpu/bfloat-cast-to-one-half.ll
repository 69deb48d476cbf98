; WARPSMITH: --arch gfx90a -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define <1 x half> @f(bfloat %arg) {
  %bitcast = bitcast bfloat %arg to <1 x half>
  ret <1 x half> %bitcast
}

define amdgpu_kernel void @k(bfloat %arg) {
  %call = call <1 x half> @f(bfloat %arg)
  ret void
}
