; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k() "nvvm.maxntid"="65536,65536" {
  %read = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
