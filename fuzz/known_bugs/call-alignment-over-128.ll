; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:256

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(1) global ptr @f, align 8

define <32 x double> @f() {
  ret <32 x double> zeroinitializer
}

define ptx_kernel void @k(ptr %out) {
  %load = load ptr, ptr addrspace(1) @g, align 8
  %call = call <32 x double> %load()
  store <32 x double> %call, ptr %out, align 256
  ret void
}
