; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:0064
; WARPSMITH: --arg hex:9cffffff

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, half %x, i32 %exponent) {
  %ldexp = call half @llvm.ldexp.f16.i32(half %x, i32 %exponent)
  store half %ldexp, ptr %out, align 2
  ret void
}

declare half @llvm.ldexp.f16.i32(half, i32)
