; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:1

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(<2 x i52> %arg, ptr %out) {
  %shufflevector = shufflevector <2 x i52> %arg, <2 x i52> poison, <2 x i32> <i32 0, i32 0>
  %bitcast = bitcast <2 x i52> %shufflevector to <13 x i8>
  %extractelement = extractelement <13 x i8> %bitcast, i32 12
  store i8 %extractelement, ptr %out, align 1
  ret void
}
