; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:5c5c5c5c
; WARPSMITH: --arg hex:04000000
; WARPSMITH: --arg hex:01000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, i32 %arg1) {
  %alloca = alloca ptr, align 8, addrspace(5)
  %alloca1 = alloca i32, i32 %arg, align 1, addrspace(5)
  %gep = getelementptr i32, ptr addrspace(5) %alloca1, i64 1
  store i32 %arg1, ptr addrspace(5) %gep, align 1
  %addrspacecast = addrspacecast ptr addrspace(5) %alloca1 to ptr
  store ptr %addrspacecast, ptr addrspace(5) %alloca, align 8
  %load = load ptr, ptr addrspace(5) %alloca, align 8
  %gep1 = getelementptr i8, ptr %load, i64 4
  %load1 = load i32, ptr %gep1, align 1
  store i32 %load1, ptr addrspace(1) %out, align 4
  ret void
}
