; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:1122334455667788

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr byval({ i32, i8 }) align 4 %union, ptr %out) noinline {
  %gep = getelementptr inbounds i8, ptr %union, i64 5
  %load = load i8, ptr %gep, align 1
  store i8 %load, ptr %out, align 1
  ret void
}

define ptx_kernel void @k(ptr %out, ptr %in) {
  call void @f(ptr byval({ i32, i8 }) align 4 %in, ptr %out)
  ret void
}
