; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:6

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %alloca = alloca [3 x half], align 16, addrspace(5)
  %gep = getelementptr half, ptr addrspace(5) %alloca, i32 1
  store half 0xH8000, ptr addrspace(5) %gep, align 2
  %load = load <3 x half>, ptr addrspace(5) %alloca, align 8
  store <3 x half> %load, ptr addrspace(1) %out, align 8
  ret void
}
