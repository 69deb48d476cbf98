; WARPSMITH: --arch sm_100 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) constant i8 zeroinitializer, align 8
@g1 = global ptr addrspacecast (ptr addrspace(4) @g to ptr), align 8

define ptx_kernel void @k(ptr %out) {
  %load = load ptr, ptr @g1, align 8
  %load1 = load i8, ptr %load, align 1
  store i8 %load1, ptr %out, align 1
  ret void
}
