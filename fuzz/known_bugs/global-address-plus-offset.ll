; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = global i32 0, align 2
@g1 = addrspace(1) global { i64 } { i64 add (i64 ptrtoint (ptr @g to i64), i64 -4) }, align 1

define ptx_kernel void @k() {
  %gep = getelementptr i8, ptr addrspace(1) @g1, i64 8
  ret void
}
