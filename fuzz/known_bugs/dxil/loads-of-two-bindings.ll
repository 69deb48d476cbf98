; WARPSMITH: -O2 --passes 'default<O2>' --grid 1 --block 1
; WARPSMITH: --arg hex:01000000
; WARPSMITH: --arg zeros:4

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@a.name = private constant [2 x i8] c"a\00"
@b.name = private constant [2 x i8] c"b\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %a = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @a.name)
  %b = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @b.name)
  %ptr1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %a, i32 0)
  %ptr2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %b, i32 0)
  %n = call i32 @llvm.dx.thread.id(i32 0)
  %icmp = icmp sgt i32 %n, 0
  br i1 %icmp, label %then, label %else
then:
  %x = load i32, ptr %ptr1, align 4
  br label %exit
else:
  %y = load i32, ptr %ptr2, align 4
  br label %exit
exit:
  %phi = phi i32 [ %x, %then ], [ %y, %else ]
  store i32 %n, ptr %ptr1, align 4
  store i32 %phi, ptr %ptr2, align 4
  ret void
}
