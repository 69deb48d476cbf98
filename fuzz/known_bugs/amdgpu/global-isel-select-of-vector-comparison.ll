; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:192
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:8

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr %in1, ptr %in2, i8 %arg, <2 x i8> %arg1, <2 x i32> %arg2) {
entry:
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %load = load <2 x i32>, ptr addrspace(1) %gep, align 8
  %icmp = icmp sle <2 x i32> %load, %arg2
  %extractelement = extractelement <2 x i1> %icmp, i32 0
  br i1 %extractelement, label %bb, label %bb1
bb:
  %gep1 = getelementptr i8, ptr addrspace(1) %gep, i64 128
  %load1 = load i32, ptr addrspace(1) %gep1, align 4
  %sub = sub i32 %load1, 1
  %icmp1 = icmp slt i32 %sub, 0
  br label %bb1
bb1:
  %select = select i1 %extractelement, ptr %in2, ptr %in1
  %load2 = load i64, ptr %select, align 8
  %trunc = trunc i64 %load2 to i8
  %insertelement = insertelement <2 x i8> %arg1, i8 %trunc, i8 %arg
  store <2 x i8> %insertelement, ptr addrspace(1) %out, align 2
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
