; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1

target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) constant [12 x i8] c"__CUDA_ARCH\00"

define ptx_kernel void @k() {
  %reflect = call i32 @llvm.nvvm.reflect(ptr addrspacecast (ptr addrspace(4) @g to ptr))
  %sum = add i32 %reflect, %reflect
  ret void
}

declare i32 @llvm.nvvm.reflect(ptr)
