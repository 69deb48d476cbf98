; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:2000
; WARPSMITH: --arg zeros:64
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, ptr addrspace(1) %in2, i32 %arg) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %load = load half, ptr addrspace(1) %gep, align 2
  %load1 = load bfloat, ptr addrspace(1) %in1, align 2
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %arg, %bb ]
  %icmp = icmp ult i32 %phi, %arg
  br i1 %icmp, label %bb, label %bb1
bb1:
  %gep1 = getelementptr i8, ptr addrspace(1) %in2, i64 56
  store half %load, ptr addrspace(1) %gep1, align 2
  %gep2 = getelementptr i8, ptr addrspace(1) %in2, i64 58
  store bfloat %load1, ptr addrspace(1) %gep2, align 2
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
