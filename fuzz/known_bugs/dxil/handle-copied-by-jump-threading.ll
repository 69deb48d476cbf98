; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg hex:0100000002000000
; WARPSMITH: --arg zeros:12

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@in.name = private constant [3 x i8] c"in\00"
@out.name = private constant [4 x i8] c"out\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %in = call target("dx.RawBuffer", i32, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @in.name)
  %ptr = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %in, i32 0)
  %n = load i32, ptr %ptr, align 4
  %icmp = icmp sgt i32 %n, 0
  br i1 %icmp, label %then, label %exit

then:
  %ptr1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 0, 0) %in, i32 1)
  %m = load i32, ptr %ptr1, align 4
  br label %exit

exit:
  %value = phi i32 [ 1, %entry ], [ %m, %then ]
  %out = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @out.name)
  %fits = icmp ult i32 %value, 3
  %index = select i1 %fits, i32 %value, i32 0
  %ptr2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %out, i32 %index)
  store i32 7, ptr %ptr2, align 4
  ret void
}
