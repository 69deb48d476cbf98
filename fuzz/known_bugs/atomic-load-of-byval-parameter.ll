; WARPSMITH: --arch sm_80 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:1

target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval(i8) %byval) {
  %load = load atomic i8, ptr %byval syncscope("block") monotonic, align 1
  ret void
}

define ptx_kernel void @k(ptr %in) {
  call void @f(ptr byval(i8) %in)
  ret void
}
