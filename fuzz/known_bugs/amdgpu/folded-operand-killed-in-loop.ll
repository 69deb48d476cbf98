; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i1 %arg, i32 %arg1) {
entry:
  %alloca = alloca [8 x i8], align 2, addrspace(5)
  br i1 %arg, label %bb, label %bb1
bb:
  br label %bb1
bb1:
  %phi = phi i32 [ %arg1, %entry ], [ -1, %bb ]
  %gep = getelementptr i8, ptr addrspace(5) %alloca, i32 6
  %addrspacecast = addrspacecast ptr addrspace(5) %gep to ptr
  store i8 4, ptr %addrspacecast, align 1
  %icmp = icmp slt i32 %phi, 0
  br i1 %icmp, label %bb2, label %bb
bb2:
  ret void
}
