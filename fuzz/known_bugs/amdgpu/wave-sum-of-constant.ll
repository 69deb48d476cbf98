; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 2
; WARPSMITH: --arg zeros:64

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr [48 x i8], ptr addrspace(1) %in, i32 %workitem
  %wave = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 1, i32 1)
  store i32 %wave, ptr addrspace(1) %gep, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.wave.reduce.add.i32(i32, i32)
