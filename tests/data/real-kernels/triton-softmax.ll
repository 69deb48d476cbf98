; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

@global_smem = external local_unnamed_addr addrspace(3) global [0 x i8], align 16

; Function Attrs: nounwind
define ptx_kernel void @softmax(ptr addrspace(1) %0, ptr addrspace(1) %1, i32 %2, i32 %3, i32 %4, ptr addrspace(1) nofree readnone captures(none) %5, ptr addrspace(1) nofree readnone captures(none) %6) local_unnamed_addr #0 !dbg !4 {
  %8 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !12
  %9 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !13
  %10 = and i32 %9, 127, !dbg !13
  %11 = or disjoint i32 %10, 128, !dbg !13
  %12 = icmp slt i32 %10, %4, !dbg !14
  %13 = icmp slt i32 %11, %4, !dbg !14
  %14 = mul i32 %2, %8, !dbg !15
  %15 = sext i32 %14 to i64, !dbg !16
  %16 = getelementptr [4 x i8], ptr addrspace(1) %1, i64 %15, !dbg !16
  %17 = zext nneg i32 %10 to i64, !dbg !16
  %18 = getelementptr [4 x i8], ptr addrspace(1) %16, i64 %17, !dbg !16
  %19 = zext nneg i32 %11 to i64, !dbg !16
  %20 = getelementptr [4 x i8], ptr addrspace(1) %16, i64 %19, !dbg !16
  %21 = tail call i32 asm sideeffect "mov.u32 $0, $1;\0A\09@$3 ld.global.b32 { $0 }, [ $2 + 0 ];", "=r,r,l,b"(i32 -8388608, ptr addrspace(1) %18, i1 %12) #7, !dbg !17
  %22 = bitcast i32 %21 to float, !dbg !17
  %23 = tail call i32 asm sideeffect "mov.u32 $0, $1;\0A\09@$3 ld.global.b32 { $0 }, [ $2 + 0 ];", "=r,r,l,b"(i32 -8388608, ptr addrspace(1) %20, i1 %13) #7, !dbg !17
  %24 = bitcast i32 %23 to float, !dbg !17
  %25 = tail call float @llvm.maxnum.f32(float %22, float %24), !dbg !18
  %26 = bitcast float %25 to i32, !dbg !21
  %27 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %26, i32 16, i32 31), !dbg !21
  %28 = bitcast i32 %27 to float, !dbg !21
  %29 = tail call float @llvm.maxnum.f32(float %25, float %28), !dbg !18
  %30 = bitcast float %29 to i32, !dbg !21
  %31 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %30, i32 8, i32 31), !dbg !21
  %32 = bitcast i32 %31 to float, !dbg !21
  %33 = tail call float @llvm.maxnum.f32(float %29, float %32), !dbg !18
  %34 = bitcast float %33 to i32, !dbg !21
  %35 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %34, i32 4, i32 31), !dbg !21
  %36 = bitcast i32 %35 to float, !dbg !21
  %37 = tail call float @llvm.maxnum.f32(float %33, float %36), !dbg !18
  %38 = bitcast float %37 to i32, !dbg !21
  %39 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %38, i32 2, i32 31), !dbg !21
  %40 = bitcast i32 %39 to float, !dbg !21
  %41 = tail call float @llvm.maxnum.f32(float %37, float %40), !dbg !18
  %42 = bitcast float %41 to i32, !dbg !21
  %43 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %42, i32 1, i32 31), !dbg !21
  %44 = bitcast i32 %43 to float, !dbg !21
  %45 = tail call float @llvm.maxnum.f32(float %41, float %44), !dbg !18
  %46 = lshr i32 %9, 3, !dbg !21
  %47 = and i32 %46, 12, !dbg !21
  %48 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %47, !dbg !21
  store float %45, ptr addrspace(3) %48, align 4, !dbg !21
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !21
  %49 = shl nuw nsw i32 %9, 2, !dbg !21
  %50 = and i32 %49, 12, !dbg !21
  %51 = getelementptr inbounds nuw i8, ptr addrspace(3) @global_smem, i32 %50, !dbg !21
  %52 = load i32, ptr addrspace(3) %51, align 4, !dbg !21
  %53 = bitcast i32 %52 to float, !dbg !21
  %54 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %52, i32 2, i32 31), !dbg !21
  %55 = bitcast i32 %54 to float, !dbg !21
  %56 = tail call float @llvm.maxnum.f32(float %53, float %55), !dbg !18
  %57 = bitcast float %56 to i32, !dbg !21
  %58 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %57, i32 1, i32 31), !dbg !21
  %59 = bitcast i32 %58 to float, !dbg !21
  %60 = tail call float @llvm.maxnum.f32(float %56, float %59), !dbg !18
  %61 = fsub float %22, %60, !dbg !24
  %62 = fsub float %24, %60, !dbg !24
  %63 = fmul float %61, f0x3FB8AA3B, !dbg !25
  %64 = tail call float @llvm.nvvm.ex2.approx.f32(float %63), !dbg !25
  %65 = fmul float %62, f0x3FB8AA3B, !dbg !25
  %66 = tail call float @llvm.nvvm.ex2.approx.f32(float %65), !dbg !25
  %67 = mul i32 %3, %8, !dbg !26
  %68 = sext i32 %67 to i64, !dbg !27
  %69 = getelementptr [4 x i8], ptr addrspace(1) %0, i64 %68, !dbg !27
  %70 = getelementptr [4 x i8], ptr addrspace(1) %69, i64 %17, !dbg !27
  %71 = getelementptr [4 x i8], ptr addrspace(1) %69, i64 %19, !dbg !27
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !28
  %72 = fadd float %64, %66, !dbg !30
  %73 = bitcast float %72 to i32, !dbg !28
  %74 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %73, i32 16, i32 31), !dbg !28
  %75 = bitcast i32 %74 to float, !dbg !28
  %76 = fadd float %72, %75, !dbg !30
  %77 = bitcast float %76 to i32, !dbg !28
  %78 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %77, i32 8, i32 31), !dbg !28
  %79 = bitcast i32 %78 to float, !dbg !28
  %80 = fadd float %76, %79, !dbg !30
  %81 = bitcast float %80 to i32, !dbg !28
  %82 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %81, i32 4, i32 31), !dbg !28
  %83 = bitcast i32 %82 to float, !dbg !28
  %84 = fadd float %80, %83, !dbg !30
  %85 = bitcast float %84 to i32, !dbg !28
  %86 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %85, i32 2, i32 31), !dbg !28
  %87 = bitcast i32 %86 to float, !dbg !28
  %88 = fadd float %84, %87, !dbg !30
  %89 = bitcast float %88 to i32, !dbg !28
  %90 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %89, i32 1, i32 31), !dbg !28
  %91 = bitcast i32 %90 to float, !dbg !28
  %92 = fadd float %88, %91, !dbg !30
  store float %92, ptr addrspace(3) %48, align 4, !dbg !28
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0), !dbg !28
  %93 = load i32, ptr addrspace(3) %51, align 4, !dbg !28
  %94 = bitcast i32 %93 to float, !dbg !28
  %95 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %93, i32 2, i32 31), !dbg !28
  %96 = bitcast i32 %95 to float, !dbg !28
  %97 = fadd float %94, %96, !dbg !30
  %98 = bitcast float %97 to i32, !dbg !28
  %99 = tail call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %98, i32 1, i32 31), !dbg !28
  %100 = bitcast i32 %99 to float, !dbg !28
  %101 = fadd float %97, %100, !dbg !30
  %102 = tail call float @llvm.nvvm.div.full(float %64, float %101), !dbg !31
  %103 = tail call float @llvm.nvvm.div.full(float %66, float %101), !dbg !31
  %104 = bitcast float %102 to i32, !dbg !32
  tail call void asm sideeffect "@$2 st.global.b32 [ $1 + 0 ], { $0 };", "r,l,b"(i32 %104, ptr addrspace(1) %70, i1 %12) #7, !dbg !32
  %105 = bitcast float %103 to i32, !dbg !32
  tail call void asm sideeffect "@$2 st.global.b32 [ $1 + 0 ], { $0 };", "r,l,b"(i32 %105, ptr addrspace(1) %71, i1 %13) #7, !dbg !32
  ret void, !dbg !33
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maxnum.f32(float, float) #2

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare i32 @llvm.nvvm.shfl.sync.bfly.i32(i32, i32, i32, i32) #3

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(none)
declare float @llvm.nvvm.ex2.approx.f32(float) #5

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind willreturn memory(none)
declare float @llvm.nvvm.div.full(float, float) #6

attributes #0 = { nounwind "nvvm.reqntid"="128" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #4 = { convergent nocallback nounwind }
attributes #5 = { mustprogress nocallback nofree nosync nounwind willreturn memory(none) }
attributes #6 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind willreturn memory(none) }
attributes #7 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, producer: "triton", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "tri.py", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
!4 = distinct !DISubprogram(name: "softmax", linkageName: "softmax", scope: !1, file: !1, line: 5, type: !5, scopeLine: 5, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!5 = !DISubroutineType(cc: DW_CC_normal, types: !6)
!6 = !{null, !7, !7, !9, !9, !9, !10, !10}
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !8, size: 64, dwarfAddressSpace: 1)
!8 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!9 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!10 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "pointer", baseType: !11, size: 64, dwarfAddressSpace: 1)
!11 = !DIBasicType(name: "unknown_type", encoding: DW_ATE_signed)
!12 = !DILocation(line: 6, column: 9, scope: !4)
!13 = !DILocation(line: 6, column: 31, scope: !4)
!14 = !DILocation(line: 7, column: 45, scope: !4)
!15 = !DILocation(line: 7, column: 23, scope: !4)
!16 = !DILocation(line: 7, column: 17, scope: !4)
!17 = !DILocation(line: 7, column: 9, scope: !4)
!18 = !DILocation(line: 196, column: 12, scope: !19, inlinedAt: !21)
!19 = distinct !DILexicalBlockFile(scope: !4, file: !20, discriminator: 0)
!20 = !DIFile(filename: "standard.py", directory: ".")
!21 = !DILocation(line: 216, column: 16, scope: !19, inlinedAt: !22)
!22 = !DILocation(line: 8, column: 20, scope: !23)
!23 = distinct !DILexicalBlockFile(scope: !4, file: !1, discriminator: 0)
!24 = !DILocation(line: 8, column: 16, scope: !4)
!25 = !DILocation(line: 8, column: 9, scope: !4)
!26 = !DILocation(line: 8, column: 50, scope: !4)
!27 = !DILocation(line: 8, column: 44, scope: !4)
!28 = !DILocation(line: 314, column: 12, scope: !19, inlinedAt: !29)
!29 = !DILocation(line: 8, column: 71, scope: !23)
!30 = !DILocation(line: 287, column: 12, scope: !19, inlinedAt: !28)
!31 = !DILocation(line: 8, column: 67, scope: !4)
!32 = !DILocation(line: 8, column: 35, scope: !4)
!33 = !DILocation(line: 5, column: 1, scope: !4)
