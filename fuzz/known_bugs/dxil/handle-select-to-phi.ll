; WARPSMITH: -O2 --passes 'default<O1>' --grid 1 --block 1
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg zeros:8
; WARPSMITH: --arg zeros:8

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@in.name = private constant [3 x i8] c"in\00"
@out.name = private constant [4 x i8] c"out\00"
@other.name = private constant [6 x i8] c"other\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %in = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %ptr = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %in, i32 0)
  %n = load i32, ptr %ptr, align 4
  %icmp = icmp sgt i32 %n, 0
  %first = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @out.name)
  %second = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @other.name)
  br i1 %icmp, label %then, label %exit

then:
  %ptr1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %first, i32 1)
  store i32 %n, ptr %ptr1, align 4
  %ptr3 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %second, i32 1)
  store i32 %n, ptr %ptr3, align 4
  br label %exit

exit:
  %out = select i1 %icmp, target("dx.RawBuffer", i32, 1, 0) %first, target("dx.RawBuffer", i32, 1, 0) %second
  %ptr2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %out, i32 0)
  store i32 7, ptr %ptr2, align 4
  ret void
}
