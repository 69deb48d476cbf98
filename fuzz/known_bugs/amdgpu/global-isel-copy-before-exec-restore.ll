; WARPSMITH: --arch gfx90a --isel global -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:04
; WARPSMITH: --arg hex:5c
; WARPSMITH: --arg hex:5c

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %in1, ptr addrspace(1) %out, ptr addrspace(1) %out1) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %load = load i8, ptr addrspace(1) %gep, align 1
  br label %bb
bb:
  %load1 = load i3, ptr addrspace(1) %in1, align 1
  %icmp = icmp ne i3 %load1, -1
  %icmp1 = icmp ult i8 0, %load
  br i1 %icmp1, label %bb, label %bb1
bb1:
  store i3 %load1, ptr addrspace(1) %out, align 1
  store i1 %icmp, ptr addrspace(1) %out1, align 1
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
