; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

@g = addrspace(3) global i32 undef, align 8

define void @f(i32 %arg) {
  store i32 %arg, ptr addrspace(3) @g, align 4
  ret void
}

define amdgpu_kernel void @k(i32 %arg) {
  call void @f(i32 %arg)
  ret void
}
