; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:32
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg zeros:1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, ptr addrspace(1) %in, i8 %arg) {
  %load = load <32 x i8>, ptr %out, align 32
  store <32 x i8> zeroinitializer, ptr %out, align 32
  %load1 = load i8, ptr addrspace(1) %in, align 1
  %and = and i8 %load1, 31
  %insertelement = insertelement <32 x i8> %load, i8 %arg, i8 %and
  store <32 x i8> %insertelement, ptr %out, align 32
  ret void
}
