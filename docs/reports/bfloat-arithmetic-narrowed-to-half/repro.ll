; RUN: opt < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 '-passes=default<O2>' -S | llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2
; RUN: %if ptxas %{ opt < %s -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 '-passes=default<O2>' -S | llc -mtriple=nvptx64-nvidia-cuda -mcpu=sm_80 -mattr=+ptx75 -O2 | %ptxas-verify -arch=sm_80 %}
; WARPSMITH: --arch sm_80 -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:2
; WARPSMITH: --arg hex:8147
; WARPSMITH: --arg hex:8047

target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr %out, bfloat %a, bfloat %b) {
  %x = fpext bfloat %a to float
  %y = fpext bfloat %b to float
  %difference = fsub float %x, %y
  %narrow = fptrunc float %difference to half
  store half %narrow, ptr %out, align 2
  ret void
}
