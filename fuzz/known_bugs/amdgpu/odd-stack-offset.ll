; WARPSMITH: --arch gfx942 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg hex:03

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %arg, i1 %arg1, i8 %arg2) {
  %alloca = alloca i1, align 1, addrspace(5)
  %alloca1 = alloca i1, align 1, addrspace(5)
  %alloca2 = alloca i1, i32 %arg, align 4, addrspace(5)
  %insertelement = insertelement <3 x ptr addrspace(5)> poison, ptr addrspace(5) %alloca, i32 0
  %insertelement1 = insertelement <3 x ptr addrspace(5)> %insertelement, ptr addrspace(5) %alloca, i32 1
  %insertelement2 = insertelement <3 x ptr addrspace(5)> %insertelement1, ptr addrspace(5) %alloca, i32 2
  %insertelement3 = insertelement <4 x ptr addrspace(5)> zeroinitializer, ptr addrspace(5) %alloca1, i32 2
  %insertelement4 = insertelement <4 x ptr addrspace(5)> %insertelement3, ptr addrspace(5) %alloca1, i32 3
  %addrspacecast = addrspacecast <4 x ptr addrspace(5)> %insertelement4 to <4 x ptr>
  %insertelement5 = insertelement <4 x ptr addrspace(5)> zeroinitializer, ptr addrspace(5) %alloca2, i32 2
  %addrspacecast1 = addrspacecast <4 x ptr addrspace(5)> %insertelement5 to <4 x ptr>
  %select = select i1 %arg1, <4 x ptr> %addrspacecast, <4 x ptr> %addrspacecast1
  %extractelement = extractelement <4 x ptr> %select, i8 %arg2
  store i1 false, ptr %extractelement, align 1
  ret void
}
