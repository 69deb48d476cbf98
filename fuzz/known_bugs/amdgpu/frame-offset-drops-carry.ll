; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:128
; WARPSMITH: --arg hex:7900000000000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %in, ptr addrspace(1) %in1, i64 %arg) {
  %alloca = alloca [67 x i8], align 2, addrspace(5)
  %alloca1 = alloca i64, i64 19, align 8, addrspace(5)
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) %alloca, ptr %in, i64 0, i1 false)
  %addrspacecast = addrspacecast ptr addrspace(5) %alloca1 to ptr
  call void @llvm.memmove.p0.p1.i64(ptr %addrspacecast, ptr addrspace(1) %in1, i64 %arg, i1 false)
  ret void
}

declare void @llvm.memcpy.p5.p0.i64(ptr addrspace(5), ptr, i64, i1)
declare void @llvm.memmove.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
