; WARPSMITH: --arch gfx90a -O2 --passes 'default<O2>' --grid 1 --block 2
; WARPSMITH: --arg zeros:96
; WARPSMITH: --arg hex:0200

target triple = "amdgcn-amd-amdhsa"

define weak_odr void @f() noinline {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr [80 x i8], ptr addrspace(1) %in, i32 %workitem
  %gep1 = getelementptr i8, ptr addrspace(1) %in1, i32 %workitem
  %readfirstlane = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %workitem)
  call void @llvm.amdgcn.s.barrier()
  %load = load i8, ptr addrspace(1) %gep1, align 1
  br label %bb
bb:
  %phi = phi i8 [ 0, %entry ], [ %add, %bb ]
  call void @f()
  %add = add i8 %phi, 1
  %icmp = icmp slt i8 %phi, %load
  br i1 %icmp, label %bb, label %bb1
bb1:
  store i32 %readfirstlane, ptr addrspace(1) %gep, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
declare void @llvm.amdgcn.s.barrier()
