; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:12
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg hex:51360000e30000000200000000000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <3 x i32> %arg, <3 x i32> %arg1) {
  %sdiv = call <3 x i32> @llvm.sdiv.fix.v3i32(<3 x i32> %arg, <3 x i32> %arg1, i32 31)
  store <3 x i32> %sdiv, ptr addrspace(1) %out, align 16
  ret void
}

declare <3 x i32> @llvm.sdiv.fix.v3i32(<3 x i32>, <3 x i32>, i32)
