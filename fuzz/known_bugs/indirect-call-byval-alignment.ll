; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:05000000 --arg zeros:4

@g = addrspace(4) global ptr @f, align 8

define i32 @f(ptr byval(i32) align 1 %byval) {
  %load = load i32, ptr %byval, align 1
  ret i32 %load
}

define ptx_kernel void @k(ptr %in, ptr %out) {
  %load = load ptr, ptr addrspace(4) @g, align 8
  %call = call i32 %load(ptr byval(i32) align 1 %in)
  store i32 %call, ptr %out, align 4
  ret void
}
