; RUN: llc < %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O2 -verify-machineinstrs
; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:64
; WARPSMITH: --arg zeros:16

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %gep1 = getelementptr i8, ptr addrspace(1) %gep, i64 48
  %load = load half, ptr addrspace(1) %gep1, align 2
  %insertelement = insertelement <8 x half> <half 0xHFBFF, half 0xH57F8, half 0xH0000, half 0xHCDBC, half 0xHBE00, half 0xH8000, half 0xH8000, half 0xH8400>, half %load, i32 5
  %gep2 = getelementptr i8, ptr addrspace(1) %gep, i64 50
  %load1 = load half, ptr addrspace(1) %gep2, align 2
  %insertelement1 = insertelement <8 x half> %insertelement, half %load1, i32 7
  store <8 x half> %insertelement1, ptr addrspace(1) %out, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
