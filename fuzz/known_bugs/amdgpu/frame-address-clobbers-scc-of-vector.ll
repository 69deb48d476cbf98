; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c
; WARPSMITH: --arg hex:0300000000000000
; WARPSMITH: --arg hex:a53d
; WARPSMITH: --arg hex:e2b97840
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %arg, half %arg1, float %arg2, ptr addrspace(1) %in, ptr addrspace(1) %in1) {
  %alloca = alloca { i1, i64, float }, align 8, addrspace(5)
  %alloca1 = alloca { i1, i64, float }, align 4, addrspace(5)
  %load = load i8, ptr addrspace(1) %in1, align 1
  %gep = getelementptr { i1, i64, float }, ptr addrspace(5) %alloca, i8 %load
  %insertelement = insertelement <2 x ptr addrspace(5)> zeroinitializer, ptr addrspace(5) %gep, i32 1
  %addrspacecast = addrspacecast <2 x ptr addrspace(5)> %insertelement to <2 x ptr>
  %insertelement1 = insertelement <2 x ptr addrspace(5)> zeroinitializer, ptr addrspace(5) %alloca1, i32 1
  %addrspacecast1 = addrspacecast <2 x ptr addrspace(5)> %insertelement1 to <2 x ptr>
  %load1 = load i1, ptr addrspace(1) %in, align 1
  %select = select i1 %load1, <2 x ptr> %addrspacecast, <2 x ptr> %addrspacecast1
  %extractelement = extractelement <2 x ptr> %select, i32 1
  %gep1 = getelementptr i8, ptr %extractelement, i64 16
  store float %arg2, ptr %gep1, align 4
  %alloca2 = alloca half, i64 %arg, align 2, addrspace(5)
  store half %arg1, ptr addrspace(5) %alloca2, align 2
  %load2 = load { i1, i64, float }, ptr addrspace(5) %alloca1, align 4
  store { i1, i64, float } %load2, ptr addrspace(1) %out, align 8
  ret void
}
