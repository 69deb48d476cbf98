; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 2
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:0000803f00000040
; WARPSMITH: --arg hex:01000000

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x float> %pair, i32 %n) {
  %array = alloca [3 x float], align 8, addrspace(5)
  store <2 x float> %pair, ptr addrspace(5) %array, align 8
  %second = getelementptr inbounds float, ptr addrspace(5) %array, i32 1
  %icmp = icmp sgt i32 %n, 0
  %select = select i1 %icmp, ptr addrspace(5) %second, ptr addrspace(5) %array
  %load = load float, ptr addrspace(5) %select, align 4
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr inbounds float, ptr addrspace(1) %out, i32 %thread
  store float %load, ptr addrspace(1) %gep, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
