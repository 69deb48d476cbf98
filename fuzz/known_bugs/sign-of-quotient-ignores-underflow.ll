; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg hex:000000ff
; WARPSMITH: --arg zeros:4

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(float %arg, ptr %out) {
  %fdiv = fdiv ninf float 0xB810000000000000, %arg
  %fcmp = fcmp ninf ole float %fdiv, 0.0
  %zext = zext i1 %fcmp to i32
  store i32 %zext, ptr %out, align 4
  ret void
}
