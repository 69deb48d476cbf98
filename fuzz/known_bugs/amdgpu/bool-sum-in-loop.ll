; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:48
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %arg, i32 %arg1, ptr addrspace(1) %out1) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %gep1 = getelementptr i8, ptr addrspace(1) %gep, i64 40
  %load = load i1, ptr addrspace(1) %gep1, align 1
  br label %bb
bb:
  %phi = phi i8 [ 0, %entry ], [ %add1, %bb2 ]
  %phi1 = phi i1 [ %load, %entry ], [ %add, %bb2 ]
  %add = add i1 %load, %phi1
  %zext = zext i1 %add to i32
  %icmp = icmp sgt i32 %zext, %arg1
  br i1 %icmp, label %bb1, label %bb2
bb1:
  store i32 %arg, ptr addrspace(1) %out, align 4
  br label %bb2
bb2:
  %add1 = add i8 %phi, 1
  %icmp1 = icmp slt i8 %phi, 3
  br i1 %icmp1, label %bb, label %bb3
bb3:
  store i1 %add, ptr addrspace(1) %out1, align 1
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
