; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:07

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global [16 x i8] undef, align 8

define amdgpu_kernel void @k(ptr addrspace(1) %out, i8 %x) {
  store i8 %x, ptr addrspace(3) @tile, align 8
  %half = getelementptr inbounds i8, ptr addrspace(3) @tile, i32 8
  call void @llvm.memmove.p3.p3.i64(ptr addrspace(3) %half, ptr addrspace(3) @tile, i64 7, i1 false)
  %load = load i8, ptr addrspace(3) %half, align 8
  store i8 %load, ptr addrspace(1) %out, align 1
  ret void
}

declare void @llvm.memmove.p3.p3.i64(ptr addrspace(3), ptr addrspace(3), i64, i1)
