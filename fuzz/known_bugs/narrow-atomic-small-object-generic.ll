; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O3
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O3 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O3 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:01
; WARPSMITH: --arg hex:06

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@g = addrspace(3) global [2 x i8] undef, align 1

define ptx_kernel void @k(ptr %out, i8 %arg, i8 %arg1) {
  %gep = getelementptr i8, ptr addrspace(3) @g, i64 1
  store i8 %arg1, ptr addrspace(3) %gep, align 1
  %addrspacecast = addrspacecast ptr addrspace(3) @g to ptr
  %gep1 = getelementptr [2 x i8], ptr %addrspacecast, i32 0, i8 %arg
  %atomicrmw = atomicrmw add ptr %gep1, i8 %arg1 monotonic, align 1
  %load = load i8, ptr addrspace(3) %gep, align 1
  store i8 %load, ptr %out, align 1
  ret void
}
