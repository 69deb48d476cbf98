; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:ff7fa4b800805555fb431000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %in, ptr %out) {
  %load = load <33 x i16>, ptr %in, align 128
  %bitcast = bitcast <33 x i16> %load to <44 x i12>
  %extractelement = extractelement <44 x i12> %bitcast, i32 7
  store i12 %extractelement, ptr %out, align 2
  ret void
}

