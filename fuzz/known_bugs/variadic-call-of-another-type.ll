; WARPSMITH: --arch sm_80 -O2 --grid 1 --block 1
; WARPSMITH: --arg zeros:4 --arg hex:00

target triple = "nvptx64-nvidia-cuda"

declare i64 @g(...)

define ptx_kernel void @k(ptr %out, i1 %calls) {
  br i1 %calls, label %call, label %done

call:
  %r = call i32 (...) @g()
  %next = add i32 %r, 1
  store i32 %next, ptr %out, align 4
  br label %done

done:
  ret void
}
