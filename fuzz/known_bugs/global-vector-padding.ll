; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:6
; WARPSMITH: --arg hex:0200

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(4) constant [4 x <3 x i16>] [<3 x i16> zeroinitializer, <3 x i16> <i16 63, i16 0, i16 63>, <3 x i16> <i16 0, i16 0, i16 1>, <3 x i16> zeroinitializer], align 16

define ptx_kernel void @k(ptr %out, i16 %arg) {
  %addrspacecast = addrspacecast ptr addrspace(4) @g to ptr
  %gep = getelementptr <3 x i16>, ptr %addrspacecast, i16 %arg
  %load = load <3 x i16>, ptr %gep, align 16
  store <3 x i16> %load, ptr %out, align 16
  ret void
}
