; WARPSMITH: --arch sm_100a -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global i8 undef, align 128

define ptx_kernel void @k(i64 %arg) {
  call void @llvm.nvvm.st.bulk.shared.cta(ptr addrspace(3) @g, i64 %arg, i64 0)
  ret void
}

declare void @llvm.nvvm.st.bulk.shared.cta(ptr addrspace(3), i64, i64)
