; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:05000000
; WARPSMITH: --arg hex:0f00000000000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, <2 x i32> %arg1) {
entry:
  switch i32 %arg, label %bb [ i32 1431655765, label %bb1 i32 15, label %bb2 i32 -2, label %bb3 i32 4, label %bb4 i32 -1, label %bb i32 277395120, label %bb1 i32 65540, label %bb2 ]
bb:
  br label %bb5
bb1:
  br label %bb5
bb2:
  br label %bb5
bb3:
  br label %bb5
bb4:
  br label %bb5
bb5:
  %phi = phi <2 x i32> [ %arg1, %bb ], [ %arg1, %bb1 ], [ zeroinitializer, %bb2 ], [ <i32 0, i32 1>, %bb3 ], [ <i32 0, i32 0>, %bb4 ]
  store <2 x i32> %phi, ptr addrspace(1) %out, align 8
  ret void
}
