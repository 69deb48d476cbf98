; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:05000000
; WARPSMITH: --arg hex:0f00000010000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, <2 x i32> %pair) {
entry:
  switch i32 %n, label %bb [ i32 60, label %bb1 i32 15, label %bb2 i32 -2, label %bb3 i32 4, label %bb4 i32 -1, label %bb i32 50, label %bb1 i32 40, label %bb2 ]

bb:
  br label %exit

bb1:
  br label %exit

bb2:
  br label %exit

bb3:
  br label %exit

bb4:
  br label %exit

exit:
  %phi = phi <2 x i32> [ %pair, %bb ], [ %pair, %bb1 ], [ <i32 1, i32 2>, %bb2 ], [ <i32 3, i32 4>, %bb3 ], [ <i32 5, i32 6>, %bb4 ]
  store <2 x i32> %phi, ptr addrspace(1) %out, align 8
  ret void
}
