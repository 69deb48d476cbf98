; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:63f71d205c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c660809374e1597ff170f8108722dff111a092d3102086a0801b7f15809803fa300b85c5c5c5c5c5c0000000000000000f8575c5cbff3f283000802ff61046fea9d025c5c5c5c5c5c0f00000000000000000000000000000000000000000000000000000000000000010000000000000002000000c0c274c100c000490038e440025c5c5c5c5c5c5cffffff000000005ce50f935affff7f00f0ee75982f000000
; WARPSMITH: --arg hex:5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c5c

target triple = "amdgcn-amd-amdhsa"

@g = addrspace(1) global [2 x ptr] [ptr @f, ptr @f1], align 8

define void @f() {
  ret void
}

define <31 x i8> @f1() {
  ret <31 x i8> zeroinitializer
}

define weak_odr void @f2() {
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %workitem = call i32 @llvm.amdgcn.workitem.id.x()
  %gep = getelementptr i8, ptr addrspace(1) %in, i32 %workitem
  %gep1 = getelementptr i8, ptr addrspace(1) %gep, i64 136
  %load = load i64, ptr addrspace(1) %gep1, align 8
  %gep2 = getelementptr ptr, ptr addrspace(1) @g, i64 %load
  %load1 = load ptr, ptr addrspace(1) %gep2, align 8
  %call = call <31 x i8> %load1()
  call void @f2()
  store <31 x i8> %call, ptr addrspace(1) %out, align 32
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
