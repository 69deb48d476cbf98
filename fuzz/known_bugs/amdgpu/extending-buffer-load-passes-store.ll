; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:eb00

target triple = "amdgcn-amd-amdhsa"

define void @f(i16 signext %arg, ptr addrspace(1) %out) {
  store i16 %arg, ptr addrspace(1) %out, align 2
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, i16 %arg) {
  %make = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 256, i32 822099968)
  %load = load i16, ptr addrspace(7) %make, align 2
  store i16 %arg, ptr addrspace(7) %make, align 2
  call void @f(i16 signext %load, ptr addrspace(1) %in1)
  ret void
}

declare ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1), i16, i64, i32)
