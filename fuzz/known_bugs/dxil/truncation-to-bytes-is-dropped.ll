; WARPSMITH: -O2 --grid 1 --block 1
; WARPSMITH: --arg hex:00ff0000
; WARPSMITH: --arg zeros:6

target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"
target triple = "dxilv1.2-unknown-shadermodel6.2-compute"

@g = private constant [3 x i8] c"r1\00"
@g1 = private constant [3 x i8] c"b5\00"

define void @k() local_unnamed_addr mustprogress nofree norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" {
  %handle = tail call target("dx.RawBuffer", <2 x i16>, 0, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_v2i16_0_0t(i32 0, i32 0, i32 1, i32 0, ptr nonnull @g1)
  %getpointer = tail call ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_v2i16_0_0t(target("dx.RawBuffer", <2 x i16>, 0, 0) %handle, i32 0)
  %handle1 = tail call target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_i16_1_0t(i32 0, i32 1, i32 1, i32 0, ptr nonnull @g)
  %load = load <2 x i16>, ptr %getpointer, align 4
  %ashr = ashr <2 x i16> %load, <i16 12, i16 12>
  %narrow = add nsw <2 x i16> %ashr, <i16 0, i16 1>
  %trunc = lshr <2 x i16> %narrow, <i16 1, i16 1>
  %srem.lhs.trunc = trunc <2 x i16> %trunc to <2 x i8>
  %srem1 = srem <2 x i8> %srem.lhs.trunc, <i8 5, i8 3>
  %srem.sext = sext <2 x i8> %srem1 to <2 x i16>
  %extractelement = extractelement <2 x i16> %srem.sext, i64 0
  %getpointer1 = tail call ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_i16_1_0t(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 2)
  store i16 %extractelement, ptr %getpointer1, align 2
  %extractelement1 = extractelement <2 x i16> %srem.sext, i64 1
  %getpointer2 = tail call ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_i16_1_0t(target("dx.RawBuffer", i16, 1, 0) %handle1, i32 0)
  store i16 %extractelement1, ptr %getpointer2, align 2
  ret void
}

declare ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_i16_1_0t(target("dx.RawBuffer", i16, 1, 0), i32) mustprogress nocallback nofree nosync nounwind willreturn memory(none)
declare ptr @llvm.dx.resource.getpointer.p0.tdx.RawBuffer_v2i16_0_0t(target("dx.RawBuffer", <2 x i16>, 0, 0), i32) mustprogress nocallback nofree nosync nounwind willreturn memory(none)
declare target("dx.RawBuffer", i16, 1, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_i16_1_0t(i32, i32, i32, i32, ptr) mustprogress nocallback nofree nosync nounwind willreturn memory(none)
declare target("dx.RawBuffer", <2 x i16>, 0, 0) @llvm.dx.resource.handlefrombinding.tdx.RawBuffer_v2i16_0_0t(i32, i32, i32, i32, ptr) mustprogress nocallback nofree nosync nounwind willreturn memory(none)
