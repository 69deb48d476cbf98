; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(5) %in) {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr %in1, ptr %in2, i32 %arg, i1 %arg1, i32 %arg2) {
entry:
  %alloca = alloca [2 x i32], align 4, addrspace(5)
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %alloca1 = alloca [2 x ptr], align 8, addrspace(5)
  %load = load i32, ptr addrspace(1) %in, align 2
  store i32 %load, ptr addrspace(5) %alloca, align 4
  %gep = getelementptr i32, ptr addrspace(5) %alloca, i64 1
  store i32 %arg2, ptr addrspace(5) %gep, align 4
  call void @f(ptr addrspace(5) %alloca)
  %gep1 = getelementptr i32, ptr %in1, i32 %workitem
  store ptr %in2, ptr addrspace(5) %alloca1, align 8
  br i1 %arg1, label %bb, label %bb1
bb:
  store ptr %gep1, ptr addrspace(5) %alloca1, align 8
  br label %bb1
bb1:
  %load1 = load ptr, ptr addrspace(5) %alloca1, align 8
  store i32 %arg, ptr %load1, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
