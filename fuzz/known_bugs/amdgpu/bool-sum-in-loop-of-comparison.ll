; WARPSMITH: --arch gfx90a -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:0
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:1

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr %in, ptr %in1, i32 %arg, i8 %arg1) {
entry:
  %atomicrmw = atomicrmw xchg ptr %in1, i8 %arg1 seq_cst, align 2
  %trunc = trunc i8 %atomicrmw to i1
  br label %bb
bb:
  %phi = phi i32 [ 0, %entry ], [ %add, %bb1 ]
  br label %bb1
bb1:
  %select = select i1 %trunc, ptr null, ptr %in
  %icmp = icmp ne ptr %select, null
  %select1 = select i1 %icmp, i32 0, i32 %arg
  store i32 %select1, ptr addrspace(1) %out, align 4
  %add = add i32 %phi, 1
  %icmp1 = icmp ult i32 %phi, 3
  br i1 %icmp1, label %bb, label %bb2
bb2:
  %sext = sext i1 %icmp to i8
  ret void
}
