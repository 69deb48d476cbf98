; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %arg) {
  %load = load i1, ptr addrspace(1) %in, align 1
  %sext = sext i1 %load to i64
  %sub = sub i64 %sext, 3
  %or = or i64 %sub, %arg
  store i64 %or, ptr addrspace(1) %out, align 8
  ret void
}
