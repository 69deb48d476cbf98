; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r2\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %alloca = alloca [3 x float], align 4
  %handle = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  %bitcast = bitcast i32 %thread to float
  %gep = getelementptr [3 x float], ptr %alloca, i32 0, i32 0
  store float %bitcast, ptr %gep, align 4
  %gep1 = getelementptr [3 x float], ptr %alloca, i32 0, i32 %thread
  %load = load float, ptr %gep1, align 4
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0) %handle, i32 0)
  store float %load, ptr %getpointer, align 4
  ret void
}

declare target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare i32 @llvm.dx.thread.id(i32)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0), i32)
