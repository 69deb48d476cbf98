; WARPSMITH: --arch gfx90a -O1 --grid 1 --block 1
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i32 %arg) {
  %make = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 256, i32 822099968)
  %gep = getelementptr i1, ptr addrspace(7) %make, i32 0
  %gep1 = getelementptr i1, ptr addrspace(7) %gep, i32 %arg
  ret void
}

declare ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1), i16, i64, i32)
