; WARPSMITH: --arch gfx90a -O1 --grid 1 --block 1
; WARPSMITH: --arg zeros:4
; WARPSMITH: --arg zeros:16
; WARPSMITH: --arg zeros:4

target triple = "amdgcn-amd-amdhsa"

@g = addrspace(1) global i32 zeroinitializer, align 4
@g1 = addrspace(1) global ptr addrspacecast (ptr addrspace(1) @g to ptr), align 1

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %arg) {
  %wave = call i64 @llvm.amdgcn.wave.reduce.max.i64(i64 0, i32 0)
  %load = load ptr, ptr addrspace(1) @g1, align 1
  %load1 = load i32, ptr %load, align 4
  %gep = getelementptr i8, ptr addrspace(1) %in, i64 4
  store i32 %arg, ptr addrspace(1) %gep, align 4
  %gep1 = getelementptr i8, ptr addrspace(1) %in, i64 8
  store i64 %wave, ptr addrspace(1) %gep1, align 8
  store i32 %load1, ptr addrspace(1) %out, align 4
  ret void
}

declare i64 @llvm.amdgcn.wave.reduce.max.i64(i64, i32)
