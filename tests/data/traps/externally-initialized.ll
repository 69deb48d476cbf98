; why: clang marks __constant__ data so; the file is valid and was refused
; verdict: ok

target triple = "nvptx64-nvidia-cuda"
@t = addrspace(4) externally_initialized constant i32 1
define ptx_kernel void @k(ptr %o) {
 %v = load i32, ptr addrspace(4) @t
 store i32 %v, ptr %o
 ret void
}
