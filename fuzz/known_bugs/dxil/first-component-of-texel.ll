; WARPSMITH: -O2 --passes 'default<O3>' --grid 1 --block 1
; WARPSMITH: --arg zeros:64
; WARPSMITH: --arg zeros:384
; WARPSMITH: --arg zeros:16

target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@r4 = private constant [3 x i8] c"r4\00"
@r5 = private constant [3 x i8] c"r5\00"
@r10 = private constant [4 x i8] c"r10\00"

define void @k() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
  %handle = call target("dx.TypedBuffer", <2 x i64>, 1, 0, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr @r5)
  %handle1 = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr @r4)
  %getpointer = call ptr @llvm.dx.resource.getpointer(target("dx.TypedBuffer", <2 x i64>, 1, 0, 0) %handle, i32 3)
  %load = load <2 x i64>, ptr %getpointer, align 16
  %handle2 = call target("dx.RawBuffer", float, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 2, i32 1, i32 0, ptr @r10)
  %getpointer1 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", float, 1, 0) %handle2, i32 3)
  store float 0x40DFFFFFE0000000, ptr %getpointer1, align 4
  %extractelement = extractelement <2 x i64> %load, i32 1
  %trunc = trunc i64 %extractelement to i32
  %getpointer2 = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %handle1, i32 67)
  store i32 %trunc, ptr %getpointer2, align 4
  ret void
}
