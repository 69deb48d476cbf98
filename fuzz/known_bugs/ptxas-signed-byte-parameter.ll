; WARPSMITH: --arch sm_80 -O0 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg hex:88

target triple = "nvptx64-nvidia-cuda"

define internal i32 @f(i8 signext %arg) noinline {
  %icmp = icmp ugt i8 %arg, -104
  %select = select i1 %icmp, i32 1, i32 2
  ret i32 %select
}

define ptx_kernel void @k(ptr %out, ptr %in) {
  %load = load i8, ptr %in, align 1
  %call = call i32 @f(i8 signext %load)
  store i32 %call, ptr %out, align 4
  ret void
}
