; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:5c5c5c5c
; WARPSMITH: --arg hex:4aed953a7fb9
; WARPSMITH: --arg hex:e7e3fd7e
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:05000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in, i32 %arg, i32 %arg1, i32 %arg2) {
  %alloca = alloca [8 x i8], align 1, addrspace(5)
  call void @llvm.memcpy.p5.p0.i32(ptr addrspace(5) %alloca, ptr %in, i32 %arg2, i1 false)
  %alloca1 = alloca i32, i32 2, align 8, addrspace(5)
  %gep = getelementptr i32, ptr addrspace(5) %alloca1, i32 %arg1
  store i32 %arg, ptr addrspace(5) %gep, align 4
  %load = load i32, ptr addrspace(5) %alloca1, align 4
  store i32 %load, ptr addrspace(1) %out, align 4
  ret void
}

declare void @llvm.memcpy.p5.p0.i32(ptr addrspace(5), ptr, i32, i1)
