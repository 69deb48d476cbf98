; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 %arg) {
entry:
  %load = load <1 x i16>, ptr addrspace(1) %in, align 2
  %trunc = trunc <1 x i16> %load to <1 x i1>
  br label %bb
bb:
  br i1 %arg, label %bb, label %bb1
bb1:
  %zext = zext <1 x i1> %trunc to <1 x i32>
  store <1 x i32> %zext, ptr addrspace(1) %out, align 4
  ret void
}
