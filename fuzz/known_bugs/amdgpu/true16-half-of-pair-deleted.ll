; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0100
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr %in1, ptr addrspace(1) %out, i32 %arg, ptr addrspace(1) %in2) {
entry:
  %load = load i16, ptr %in1, align 2
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %arg, %bb ]
  %phi1 = phi i16 [ %load, %entry ], [ %load2, %bb ]
  %load1 = load i16, ptr addrspace(1) %in, align 2
  %load2 = load i16, ptr addrspace(1) %in2, align 2
  store i16 %phi1, ptr addrspace(1) %out, align 2
  %gep = getelementptr i8, ptr addrspace(1) %out, i64 2
  store i16 %load1, ptr addrspace(1) %gep, align 2
  %icmp = icmp ult i32 %phi, %arg
  br i1 %icmp, label %bb, label %bb1
bb1:
  ret void
}
