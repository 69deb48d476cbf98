; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, ptr addrspace(1) %out, i1 %arg) {
  %make = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 10240, i32 822099968)
  %make1 = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in1, i16 0, i64 10240, i32 822099968)
  %select = select i1 %arg, ptr addrspace(7) %make, ptr addrspace(7) %make1
  %load = load i8, ptr addrspace(7) %select, align 1
  store i8 %load, ptr addrspace(1) %out, align 1
  ret void
}

declare ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1), i16, i64, i32)
