; RUN: llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2
; RUN: %if ptxas %{ llc < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:ffff7fff
; WARPSMITH: --arg zeros:2

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(i32 %arg, ptr %out) {
  %uitofp = uitofp i32 %arg to bfloat
  store bfloat %uitofp, ptr %out, align 2
  ret void
}
