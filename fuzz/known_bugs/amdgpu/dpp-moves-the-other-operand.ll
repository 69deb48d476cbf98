; WARPSMITH: --arch gfx1100 -O2 --grid 1 --block 32
; WARPSMITH: --arg zeros:768
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:7c000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i32 %arg, i32 %arg1) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr [24 x i8], ptr addrspace(1) %in, i32 %workitem
  %update = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %arg1, i32 276, i32 15, i32 15, i1 true)
  %and = and i32 %update, %workitem
  %or = or i32 %arg, %and
  store i32 %or, ptr addrspace(1) %gep, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)
