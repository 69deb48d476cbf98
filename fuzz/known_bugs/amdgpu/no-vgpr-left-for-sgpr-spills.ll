; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:48
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg zeros:128

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define void @f(<5 x i64> %arg, <16 x i64> %arg1, <16 x i64> %arg2, <16 x i64> %arg3) "amdgpu-waves-per-eu"="8,8" {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, <16 x i64> %arg, <16 x i64> %arg1, ptr addrspace(1) %p) "amdgpu-waves-per-eu"="8,8" {
  %load = load <5 x i64>, ptr addrspace(1) %in, align 64
  %load1 = load <16 x i64>, ptr addrspace(1) %in1, align 128
  call void @f(<5 x i64> %load, <16 x i64> %load1, <16 x i64> %arg1, <16 x i64> %arg)
  store <16 x i64> %load1, ptr addrspace(1) %p, align 128
  ret void
}
