; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define void @f(i32 %arg, ptr addrspace(1) %out) {
  %alloca = alloca i8, align 8, addrspace(5)
  %insertelement = insertelement <3 x ptr addrspace(5)> poison, ptr addrspace(5) %alloca, i32 0
  %insertelement1 = insertelement <3 x ptr addrspace(5)> %insertelement, ptr addrspace(5) %alloca, i32 1
  %insertelement2 = insertelement <3 x ptr addrspace(5)> %insertelement1, ptr addrspace(5) %alloca, i32 2
  %addrspacecast = addrspacecast <3 x ptr addrspace(5)> %insertelement2 to <3 x ptr>
  %extractelement = extractelement <3 x ptr> %addrspacecast, i32 %arg
  %load = load i8, ptr %extractelement, align 8
  store i8 %load, ptr addrspace(1) %out, align 8
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, i32 %arg) {
  call void @f(i32 %arg, ptr addrspace(1) %in)
  ret void
}
