; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define void @f(float %arg, i1 %arg1, i8 %arg2) {
  %alloca = alloca double, align 16, addrspace(5)
  %alloca1 = alloca double, align 8, addrspace(5)
  %gep = getelementptr double, ptr addrspace(5) %alloca, i32 1
  %select = select i1 %arg1, ptr addrspace(5) %gep, ptr addrspace(5) zeroinitializer
  %icmp = icmp eq ptr addrspace(5) %select, %gep
  %insertelement = insertelement <3 x ptr addrspace(5)> poison, ptr addrspace(5) %alloca1, i32 0
  %addrspacecast = addrspacecast <3 x ptr addrspace(5)> %insertelement to <3 x ptr>
  %extractelement = extractelement <3 x ptr> %addrspacecast, i8 %arg2
  store float %arg, ptr %extractelement, align 4
  ret void
}

define amdgpu_kernel void @k(i8 %arg, float %arg1, i1 %arg2) {
  call void @f(float %arg1, i1 %arg2, i8 %arg)
  ret void
}
