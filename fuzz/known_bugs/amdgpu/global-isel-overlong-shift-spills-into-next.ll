; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:00ff0000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i8> %arg, <4 x i8> %arg1) {
  %or = or <4 x i8> %arg, <i8 0, i8 127, i8 1, i8 1>
  %ashr = ashr <4 x i8> %arg1, %or
  %add = add <4 x i8> %ashr, %ashr
  store <4 x i8> %add, ptr addrspace(1) %out, align 4
  ret void
}
