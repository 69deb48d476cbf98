; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 2
; WARPSMITH: --arg zeros:24
; WARPSMITH: --arg hex:0000000000000000000000000000007f0100000000000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr [16 x i8], ptr addrspace(1) %in, i32 %workitem
  %gep1 = getelementptr [16 x i8], ptr addrspace(1) %in1, i32 %workitem
  %load = load i64, ptr addrspace(1) %gep1, align 8
  %sshl = call i64 @llvm.sshl.sat.i64(i64 %load, i64 29)
  store i64 %sshl, ptr addrspace(1) %gep, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i64 @llvm.sshl.sat.i64(i64, i64)
