; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O3
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O3 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O3 --grid 1 --block 1
; WARPSMITH: --arg zeros:1
; WARPSMITH: --arg hex:0100000000000000

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@counts = internal addrspace(3) global [2 x i8] undef, align 1

define ptx_kernel void @k(ptr %out, i64 %index) {
  %second = getelementptr inbounds i8, ptr addrspace(3) @counts, i64 1
  store i8 6, ptr addrspace(3) %second, align 1
  %gep = getelementptr inbounds i8, ptr addrspace(3) @counts, i64 %index
  %old = atomicrmw add ptr addrspace(3) %gep, i8 1 monotonic, align 1
  %load = load i8, ptr addrspace(3) %second, align 1
  store i8 %load, ptr %out, align 1
  ret void
}
