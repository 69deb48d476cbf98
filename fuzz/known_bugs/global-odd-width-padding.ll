; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global [2 x i24] [i24 1, i24 2], align 4

define ptx_kernel void @k(ptr %out) {
  %gep = getelementptr inbounds i24, ptr addrspace(1) @g, i64 1
  %load = load i24, ptr addrspace(1) %gep, align 4
  %zext = zext i24 %load to i32
  store i32 %zext, ptr %out, align 4
  ret void
}
