; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:efc1
; WARPSMITH: --arg hex:5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:1

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define bfloat @f(bfloat %arg) {
  ret bfloat %arg
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, bfloat %arg, i1 %arg1) {
entry:
  %call = call bfloat @f(bfloat zeroinitializer)
  br i1 %arg1, label %bb1, label %bb
bb:
  %load = load bfloat, ptr addrspace(1) %in, align 2
  br label %bb1
bb1:
  %phi = phi bfloat [ %arg, %entry ], [ %load, %bb ]
  %gep = getelementptr i8, ptr addrspace(1) %in1, i64 14
  store bfloat %call, ptr addrspace(1) %gep, align 2
  %gep1 = getelementptr i8, ptr addrspace(1) %in1, i64 16
  store bfloat %phi, ptr addrspace(1) %gep1, align 2
  ret void
}
