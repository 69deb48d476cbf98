; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:02000000
; WARPSMITH: --arg hex:00000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i32 %index) {
entry:
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %and = and i32 %thread, 3
  %size = add i32 %and, 1
  %array = alloca i32, i32 %size, align 8, addrspace(5)
  %gep = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %index
  store i32 7, ptr addrspace(5) %gep, align 4
  %load = load i32, ptr addrspace(5) %array, align 4
  switch i32 %n, label %bb [ i32 2, label %bb1 i32 3, label %bb2 i32 5, label %bb1 i32 6, label %bb2 ]

bb:
  br label %exit

bb1:
  br label %exit

bb2:
  br label %exit

exit:
  %phi = phi i32 [ %load, %bb ], [ %load, %bb1 ], [ 20, %bb2 ]
  store i32 %phi, ptr addrspace(1) %out, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
