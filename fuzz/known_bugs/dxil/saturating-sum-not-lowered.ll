; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg zeros:8

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"b4\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.RawBuffer", i64, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @g)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i64, 1, 0) %handle, i32 0)
  %thread = call i32 @llvm.dx.thread.id(i32 0)
  %zext = zext i32 %thread to i64
  %add = add i64 %zext, 1
  %umin = call i64 @llvm.umin.i64(i64 %add, i64 4294967295)
  store i64 %umin, ptr %getpointer, align 8
  ret void
}

declare target("dx.RawBuffer", i64, 1, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i64, 1, 0), i32)
declare i32 @llvm.dx.thread.id(i32)
declare i64 @llvm.umin.i64(i64, i64)
