; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %in, i64 %arg, i64 %arg1, ptr addrspace(1) %out) {
entry:
  %icmp = icmp sgt i64 %arg1, %arg
  %select = select i1 %icmp, ptr null, ptr %in
  %xor = xor i1 %icmp, true
  br i1 %xor, label %bb, label %bb1
bb:
  %load = load i8, ptr %select, align 1
  store i8 %load, ptr addrspace(1) %out, align 1
  br label %bb1
bb1:
  ret void
}
