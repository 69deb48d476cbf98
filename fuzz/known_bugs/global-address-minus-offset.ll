; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global i32 0, align 4
@before = addrspace(1) global i64 add (i64 ptrtoint (ptr addrspace(1) @g to i64), i64 -4), align 8

define ptx_kernel void @k(ptr %out) {
  %load = load i64, ptr addrspace(1) @before, align 8
  %sub = sub i64 %load, ptrtoint (ptr addrspace(1) @g to i64)
  store i64 %sub, ptr %out, align 8
  ret void
}
