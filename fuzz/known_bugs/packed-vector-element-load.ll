; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:ff7fa4b800805555fb431000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:00cc

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global [2 x half] undef, align 2

define ptx_kernel void @k(ptr %out, ptr %in, half %arg, half %arg1) {
  %load = load <33 x i16>, ptr %in, align 128
  %bitcast = bitcast <33 x i16> %load to <44 x i12>
  store half %arg1, ptr addrspace(3) @g, align 2
  %extractelement = extractelement <44 x i12> %bitcast, i32 7
  %trunc = trunc i12 %extractelement to i8
  %icmp = icmp ult i8 %trunc, 2
  %select = select i1 %icmp, i8 %trunc, i8 0
  %gep = getelementptr [2 x half], ptr addrspace(3) @g, i32 0, i8 %select
  %atomicrmw = atomicrmw fmax ptr addrspace(3) %gep, half %arg monotonic, align 2
  %load1 = load half, ptr addrspace(3) @g, align 2
  store half %load1, ptr %out, align 1
  ret void
}
