; WARPSMITH: --arch gfx942 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:ee000000
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:04
; WARPSMITH: --arg hex:02000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %arg, i32 %arg1, i1 %arg2, i8 %arg3, i32 %arg4) {
entry:
  %alloca = alloca [3 x i1], align 16, addrspace(5)
  %gep = getelementptr i1, ptr addrspace(5) %alloca, i32 1
  store i1 true, ptr addrspace(5) %gep, align 1
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %arg1, %bb2 ]
  %stacksave = call ptr addrspace(5) @llvm.stacksave.p5()
  %alloca1 = alloca i32, i8 %arg3, align 8, addrspace(5)
  store i32 %arg1, ptr addrspace(5) %alloca1, align 4
  br label %bb1
bb1:
  br i1 %arg2, label %bb1, label %bb2
bb2:
  call void @llvm.stackrestore.p5(ptr addrspace(5) %stacksave)
  %icmp = icmp ult i32 %phi, %arg4
  br i1 %icmp, label %bb, label %bb3
bb3:
  %gep1 = getelementptr i1, ptr addrspace(5) %alloca, i32 1
  %insertelement = insertelement <2 x ptr addrspace(5)> poison, ptr addrspace(5) %gep1, i32 0
  %addrspacecast = addrspacecast <2 x ptr addrspace(5)> %insertelement to <2 x ptr>
  %extractelement = extractelement <2 x ptr> %addrspacecast, i32 %arg
  %load = load i1, ptr %extractelement, align 1
  store i1 %load, ptr addrspace(1) %out, align 1
  ret void
}

declare ptr addrspace(5) @llvm.stacksave.p5()
declare void @llvm.stackrestore.p5(ptr addrspace(5))
