; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, i32 %arg1, i8 %arg2) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %and = and i32 %workitem, 3
  %add = add i32 %and, 1
  %alloca = alloca i8, i32 %add, align 8, addrspace(5)
  %gep = getelementptr i8, ptr addrspace(5) %alloca, i32 %arg1
  store i8 %arg2, ptr addrspace(5) %gep, align 1
  %load = load i8, ptr addrspace(5) %alloca, align 1
  switch i32 %arg, label %bb [ i32 2, label %bb1 i32 3, label %bb2 i32 4, label %bb i32 5, label %bb1 i32 6, label %bb2 i32 7, label %bb ]
bb:
  br label %bb3
bb1:
  br label %bb3
bb2:
  br label %bb3
bb3:
  %phi = phi i8 [ %load, %bb ], [ %load, %bb1 ], [ 20, %bb2 ]
  store i8 %phi, ptr addrspace(1) %out, align 1
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
