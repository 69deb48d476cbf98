; WARPSMITH: --arch gfx90a -O0 --grid 1 --block 2
; WARPSMITH: --arg hex:5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c
; WARPSMITH: --arg hex:0f
; WARPSMITH: --arg hex:0a
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg hex:0f
; WARPSMITH: --arg hex:5c

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, <4 x i1> %arg, <4 x i1> %arg1, i1 %arg2, <4 x i1> %arg3, ptr addrspace(1) %out) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %workitem
  br i1 %arg2, label %bb, label %bb1
bb:
  %phi = phi <4 x i1> [ %arg3, %entry ], [ %arg, %bb1 ]
  %phi1 = phi i32 [ %workitem, %entry ], [ %phi3, %bb1 ]
  %sext = sext <4 x i1> %phi to <4 x i8>
  store <4 x i8> %sext, ptr addrspace(1) %gep, align 4
  %sub = sub i32 %phi1, 1
  %icmp = icmp slt i32 %sub, 0
  br i1 %icmp, label %bb2, label %bb1
bb1:
  %phi2 = phi <4 x i1> [ %arg3, %entry ], [ %arg1, %bb ]
  %phi3 = phi i32 [ %workitem, %entry ], [ %sub, %bb ]
  store <4 x i1> %phi2, ptr addrspace(1) %out, align 1
  %icmp1 = icmp slt i32 %phi3, 0
  br i1 %icmp1, label %bb2, label %bb
bb2:
  %phi4 = phi <4 x i1> [ %arg1, %bb ], [ %arg, %bb1 ]
  %sext1 = sext <4 x i1> %phi4 to <4 x i8>
  store <4 x i8> %sext1, ptr addrspace(1) %gep, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
