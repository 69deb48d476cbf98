; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0000005c00000000
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i64 %arg) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %load = load i64, ptr addrspace(1) %gep, align 8
  %and = and i64 %load, 16777215
  %mul = mul i64 %and, 7
  %add = add i64 %mul, %arg
  store i64 %add, ptr addrspace(1) %gep, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
