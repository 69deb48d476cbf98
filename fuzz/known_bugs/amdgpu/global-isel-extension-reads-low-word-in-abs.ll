; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:3
; WARPSMITH: --arg zeros:32
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:16

target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) noalias %in1, ptr addrspace(1) %out, ptr addrspace(1) %out1) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %load = load i24, ptr addrspace(1) %in1, align 4
  %zext = zext i24 %load to i48
  %sub = sub i48 %zext, 24
  %abs = call i48 @llvm.abs.i48(i48 %sub, i1 false)
  %trunc = trunc i48 %abs to i24
  store i24 %trunc, ptr addrspace(1) %gep, align 4
  %gep1 = getelementptr i8, ptr addrspace(1) %in1, i64 16
  %load1 = load <2 x double>, ptr addrspace(1) %gep1, align 16
  %ceil = call <2 x double> @llvm.ceil.v2f64(<2 x double> %load1)
  store <2 x double> %ceil, ptr addrspace(1) %out1, align 16
  %load2 = load <2 x i8>, ptr addrspace(1) %in1, align 2
  %ashr = ashr <2 x i8> %load2, <i8 4, i8 4>
  store <2 x i8> %ashr, ptr addrspace(1) %out, align 2
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i48 @llvm.abs.i48(i48, i1)
declare <2 x double> @llvm.ceil.v2f64(<2 x double>)
