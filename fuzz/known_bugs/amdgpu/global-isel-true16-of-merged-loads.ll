; WARPSMITH: --arch gfx1100 --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:184
; WARPSMITH: --arg zeros:2

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %gep = getelementptr i8, ptr addrspace(1) %in, i64 176
  %load = load i16, ptr addrspace(1) %gep, align 8
  %gep1 = getelementptr i8, ptr addrspace(1) %in, i64 178
  %load1 = load i16, ptr addrspace(1) %gep1, align 2
  %xor = xor i16 %load1, %load
  %gep2 = getelementptr i8, ptr addrspace(1) %in, i64 180
  %load2 = load i16, ptr addrspace(1) %gep2, align 2
  %sub = sub i16 %xor, %load2
  store i16 %sub, ptr addrspace(1) %out, align 2
  ret void
}
