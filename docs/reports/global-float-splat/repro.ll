; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:8

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@table = addrspace(4) constant [2 x <4 x float>] [<4 x float> <float 1.0, float 1.0, float 1.0, float 1.0>, <4 x float> <float 2.0, float 3.0, float 4.0, float 5.0>], align 16

define ptx_kernel void @k(ptr %out, i64 %index) {
  %gep = getelementptr inbounds <4 x float>, ptr addrspace(4) @table, i64 %index
  %load = load <4 x float>, ptr addrspace(4) %gep, align 16
  store <4 x float> %load, ptr %out, align 16
  ret void
}
