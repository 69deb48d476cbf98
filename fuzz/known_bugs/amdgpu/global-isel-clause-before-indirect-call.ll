; WARPSMITH: --arch gfx90a --isel global -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:256
; WARPSMITH: --arg hex:cd00
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg hex:0100
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

@g = addrspace(4) global [2 x ptr] [ptr @f, ptr @f1], align 8

define void @f() {
  ret void
}

define i64 @f1(i64 %arg) {
  ret i64 %arg
}

define i8 @f2(i64 %arg, i8 %arg1) {
  ret i8 %arg1
}

define void @f3() {
  ret void
}

define amdgpu_kernel void @k(ptr %in, i16 %arg, i8 %arg1, i16 %arg2, i64 %arg3, ptr addrspace(1) %in1, ptr addrspace(1) %in2) {
  %load = load i8, ptr addrspace(1) %in2, align 1
  %gep = getelementptr i64, ptr %in, i8 %load
  %load1 = load i64, ptr %gep, align 8
  %load2 = load i16, ptr addrspace(1) %in1, align 2
  %gep1 = getelementptr ptr, ptr addrspace(4) @g, i16 %load2
  %load3 = load ptr, ptr addrspace(4) %gep1, align 8
  %call = call i64 %load3(i64 %arg3)
  %icmp = icmp ult i16 %arg2, %arg
  %select = select i1 %icmp, ptr @f2, ptr @f3
  %call1 = call i8 %select(i64 %load1, i8 %arg1)
  ret void
}
