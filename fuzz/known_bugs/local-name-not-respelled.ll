; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define internal void @"0start27"() {
  ret void
}

define ptx_kernel void @k() {
  call void @"0start27"()
  ret void
}
