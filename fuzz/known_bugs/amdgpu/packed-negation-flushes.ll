; WARPSMITH: --arch gfx90a -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:0000000001000000

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr <2 x float>, ptr addrspace(1) %p, i32 %workitem
  %load = load <2 x float>, ptr addrspace(1) %gep, align 8
  %fneg = fneg <2 x float> %load
  store <2 x float> %fneg, ptr addrspace(1) %gep, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
