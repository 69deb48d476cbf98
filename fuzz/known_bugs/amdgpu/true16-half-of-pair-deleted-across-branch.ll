; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:192
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %in, ptr addrspace(1) %out, ptr addrspace(1) %in1, i16 %arg, i1 %arg1, ptr addrspace(1) %in2) {
entry:
  %load = load i16, ptr addrspace(1) %in2, align 2
  br i1 %arg1, label %bb, label %bb1
bb:
  store i16 %arg, ptr addrspace(1) %out, align 2
  br label %bb1
bb1:
  %load1 = load i16, ptr %in, align 2
  %gep = getelementptr i8, ptr addrspace(1) %in1, i64 184
  store i16 %load, ptr addrspace(1) %gep, align 2
  %gep1 = getelementptr i8, ptr addrspace(1) %in1, i64 186
  store i16 %load1, ptr addrspace(1) %gep1, align 2
  ret void
}
