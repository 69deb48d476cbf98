; WARPSMITH: --arch gfx942 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg hex:000000000000000075cd2d4bc29a5b1fef3f8c80b8070e04
; WARPSMITH: --arg hex:5c5c5c5c5c5c5c5c
; WARPSMITH: --arg hex:0100000000000000
; WARPSMITH: --arg hex:03
; WARPSMITH: --arg hex:0100000000000000
; WARPSMITH: --arg hex:ff
; WARPSMITH: --arg hex:04
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in, ptr addrspace(1) %out1, i64 %arg, i8 %arg1, i64 %arg2, i8 %arg3, i8 %arg4, i1 %arg5, i1 %arg6) {
entry:
  %alloca = alloca i8, align 1, addrspace(5)
  %alloca1 = alloca i64, i64 8, align 8, addrspace(5)
  br i1 %arg5, label %bb1, label %bb
bb:
  br label %bb1
bb1:
  %phi = phi ptr addrspace(5) [ poison, %entry ], [ %alloca, %bb ]
  br i1 %arg6, label %bb2, label %bb3
bb2:
  %load = load i8, ptr addrspace(5) %phi, align 1
  store i8 %load, ptr addrspace(1) %out, align 1
  br label %bb3
bb3:
  %addrspacecast = addrspacecast ptr addrspace(5) %alloca1 to ptr
  %icmp = icmp uge i8 %arg4, %arg3
  %select = select i1 %icmp, ptr null, ptr %addrspacecast
  %gep = getelementptr [8 x i64], ptr %select, i32 0, i64 %arg2
  store i64 16, ptr %gep, align 8
  %alloca2 = alloca i64, i8 %arg1, align 8, addrspace(5)
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) %alloca2, ptr %in, i64 24, i1 false)
  %gep1 = getelementptr i64, ptr addrspace(5) %alloca1, i64 %arg
  %load1 = load i64, ptr addrspace(5) %gep1, align 8
  store i64 %load1, ptr addrspace(1) %out1, align 8
  ret void
}

declare void @llvm.memcpy.p5.p0.i64(ptr addrspace(5), ptr, i64, i1)
