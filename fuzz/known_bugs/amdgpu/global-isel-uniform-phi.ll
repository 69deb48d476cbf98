; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:7f
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:ff

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in, ptr %in1, ptr %in2) {
entry:
  %load = load i8, ptr %in, align 1
  %trunc = trunc i8 %load to i1
  br i1 %trunc, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi ptr [ %in2, %entry ], [ %in1, %bb ]
  %load1 = load i8, ptr %phi, align 1
  store i8 %load1, ptr addrspace(1) %out, align 1
  ret void
}
