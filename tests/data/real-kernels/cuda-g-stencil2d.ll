; ModuleID = 'src/stencil2d.cu'
source_filename = "src/stencil2d.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @stencil2d(ptr noundef readonly captures(none) %0, ptr noundef writeonly captures(none) %1, i32 noundef %2, i32 noundef %3) local_unnamed_addr #0 !dbg !106 {
    #dbg_value(ptr %0, !115, !DIExpression(), !121)
    #dbg_value(ptr %1, !116, !DIExpression(), !121)
    #dbg_value(i32 %2, !117, !DIExpression(), !121)
    #dbg_value(i32 %3, !118, !DIExpression(), !121)
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(), !dbg !122
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x(), !dbg !125
  %7 = mul i32 %5, %6, !dbg !128
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !129
  %9 = add i32 %7, %8, !dbg !132
    #dbg_value(i32 %9, !119, !DIExpression(), !121)
  %10 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y(), !dbg !133
  %11 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.y(), !dbg !136
  %12 = mul nuw nsw i32 %10, %11, !dbg !139
  %13 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y(), !dbg !140
  %14 = add nuw nsw i32 %12, %13, !dbg !143
    #dbg_value(i32 %14, !120, !DIExpression(), !121)
  %15 = icmp sgt i32 %9, 0, !dbg !144
  %16 = icmp ne i32 %14, 0
  %17 = and i1 %15, %16, !dbg !146
  %18 = add nsw i32 %2, -1
  %19 = icmp slt i32 %9, %18
  %20 = select i1 %17, i1 %19, i1 false, !dbg !146
  %21 = add nsw i32 %3, -1
  %22 = icmp slt i32 %14, %21
  %23 = select i1 %20, i1 %22, i1 false, !dbg !146
  br i1 %23, label %24, label %50, !dbg !146

24:                                               ; preds = %4
  %25 = mul nsw i32 %2, %14, !dbg !147
  %26 = add nsw i32 %25, %9, !dbg !148
  %27 = sext i32 %26 to i64, !dbg !149
  %28 = getelementptr float, ptr %0, i64 %27, !dbg !149
  %29 = getelementptr i8, ptr %28, i64 -4, !dbg !149
  %30 = load float, ptr %29, align 4, !dbg !149, !tbaa !150
  %31 = getelementptr i8, ptr %28, i64 4, !dbg !152
  %32 = load float, ptr %31, align 4, !dbg !152, !tbaa !150
  %33 = fadd contract float %30, %32, !dbg !153
  %34 = add nsw i32 %14, -1, !dbg !154
  %35 = mul nsw i32 %2, %34, !dbg !155
  %36 = add nsw i32 %35, %9, !dbg !156
  %37 = sext i32 %36 to i64, !dbg !157
  %38 = getelementptr inbounds float, ptr %0, i64 %37, !dbg !157
  %39 = load float, ptr %38, align 4, !dbg !157, !tbaa !150
  %40 = fadd contract float %33, %39, !dbg !158
  %41 = add nuw nsw i32 %14, 1, !dbg !159
  %42 = mul nsw i32 %2, %41, !dbg !160
  %43 = add nsw i32 %42, %9, !dbg !161
  %44 = sext i32 %43 to i64, !dbg !162
  %45 = getelementptr inbounds float, ptr %0, i64 %44, !dbg !162
  %46 = load float, ptr %45, align 4, !dbg !162, !tbaa !150
  %47 = fadd contract float %40, %46, !dbg !163
  %48 = fmul contract float %47, 2.500000e-01, !dbg !164
  %49 = getelementptr inbounds float, ptr %1, i64 %27, !dbg !165
  store float %48, ptr %49, align 4, !dbg !166, !tbaa !150
  br label %50, !dbg !165

50:                                               ; preds = %24, %4
  ret void, !dbg !167
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 65535) i32 @llvm.nvvm.read.ptx.sreg.ctaid.y() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.y() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y() #1

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx78,+ptx88,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!93, !94, !95, !96, !97, !98}
!llvm.ident = !{!99, !100}
!llvm.errno.tbaa = !{!101}
!nvvmir.version = !{!105}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !2, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "src/stencil2d.cu", directory: ".")
!2 = !{!3, !37, !65}
!3 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_blockIdx_t", file: !4, line: 65, size: 8, flags: DIFlagTypePassByReference, elements: !5, identifier: "_ZTS25__cuda_builtin_blockIdx_t")
!4 = !DIFile(filename: "__clang_cuda_builtin_vars.h", directory: "")
!5 = !{!6, !10, !11, !12, !18, !22, !26, !30, !33}
!6 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_xEv", scope: !3, file: !4, line: 66, type: !7, scopeLine: 66, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!7 = !DISubroutineType(types: !8)
!8 = !{!9}
!9 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!10 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_yEv", scope: !3, file: !4, line: 67, type: !7, scopeLine: 67, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!11 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_zEv", scope: !3, file: !4, line: 68, type: !7, scopeLine: 68, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!12 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK25__cuda_builtin_blockIdx_tcv4dim3Ev", scope: !3, file: !4, line: 71, type: !13, scopeLine: 71, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !16}
!15 = !DICompositeType(tag: DW_TAG_structure_type, name: "dim3", file: !4, line: 15, flags: DIFlagFwdDecl | DIFlagNonTrivial, identifier: "_ZTS4dim3")
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!17 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !3)
!18 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK25__cuda_builtin_blockIdx_tcv5uint3Ev", scope: !3, file: !4, line: 72, type: !19, scopeLine: 72, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!19 = !DISubroutineType(types: !20)
!20 = !{!21, !16}
!21 = !DICompositeType(tag: DW_TAG_structure_type, name: "uint3", file: !4, line: 14, flags: DIFlagFwdDecl | DIFlagNonTrivial, identifier: "_ZTS5uint3")
!22 = !DISubprogram(name: "__cuda_builtin_blockIdx_t", linkageName: "_ZN25__cuda_builtin_blockIdx_tC4Ev", scope: !3, file: !4, line: 75, type: !23, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!23 = !DISubroutineType(types: !24)
!24 = !{null, !25}
!25 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!26 = !DISubprogram(name: "__cuda_builtin_blockIdx_t", linkageName: "_ZN25__cuda_builtin_blockIdx_tC4ERKS_", scope: !3, file: !4, line: 75, type: !27, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!27 = !DISubroutineType(types: !28)
!28 = !{null, !25, !29}
!29 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !17, size: 64)
!30 = !DISubprogram(name: "operator=", linkageName: "_ZNK25__cuda_builtin_blockIdx_taSERKS_", scope: !3, file: !4, line: 75, type: !31, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!31 = !DISubroutineType(types: !32)
!32 = !{null, !16, !29}
!33 = !DISubprogram(name: "operator&", linkageName: "_ZNK25__cuda_builtin_blockIdx_tadEv", scope: !3, file: !4, line: 75, type: !34, scopeLine: 75, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!34 = !DISubroutineType(types: !35)
!35 = !{!36, !16}
!36 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3, size: 64)
!37 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_blockDim_t", file: !4, line: 78, size: 8, flags: DIFlagTypePassByReference, elements: !38, identifier: "_ZTS25__cuda_builtin_blockDim_t")
!38 = !{!39, !40, !41, !42, !47, !50, !54, !58, !61}
!39 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_xEv", scope: !37, file: !4, line: 79, type: !7, scopeLine: 79, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!40 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_yEv", scope: !37, file: !4, line: 80, type: !7, scopeLine: 80, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!41 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_zEv", scope: !37, file: !4, line: 81, type: !7, scopeLine: 81, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!42 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK25__cuda_builtin_blockDim_tcv4dim3Ev", scope: !37, file: !4, line: 84, type: !43, scopeLine: 84, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!43 = !DISubroutineType(types: !44)
!44 = !{!15, !45}
!45 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !46, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!46 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !37)
!47 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK25__cuda_builtin_blockDim_tcv5uint3Ev", scope: !37, file: !4, line: 85, type: !48, scopeLine: 85, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!48 = !DISubroutineType(types: !49)
!49 = !{!21, !45}
!50 = !DISubprogram(name: "__cuda_builtin_blockDim_t", linkageName: "_ZN25__cuda_builtin_blockDim_tC4Ev", scope: !37, file: !4, line: 88, type: !51, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!51 = !DISubroutineType(types: !52)
!52 = !{null, !53}
!53 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !37, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!54 = !DISubprogram(name: "__cuda_builtin_blockDim_t", linkageName: "_ZN25__cuda_builtin_blockDim_tC4ERKS_", scope: !37, file: !4, line: 88, type: !55, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!55 = !DISubroutineType(types: !56)
!56 = !{null, !53, !57}
!57 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !46, size: 64)
!58 = !DISubprogram(name: "operator=", linkageName: "_ZNK25__cuda_builtin_blockDim_taSERKS_", scope: !37, file: !4, line: 88, type: !59, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!59 = !DISubroutineType(types: !60)
!60 = !{null, !45, !57}
!61 = !DISubprogram(name: "operator&", linkageName: "_ZNK25__cuda_builtin_blockDim_tadEv", scope: !37, file: !4, line: 88, type: !62, scopeLine: 88, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!62 = !DISubroutineType(types: !63)
!63 = !{!64, !45}
!64 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !37, size: 64)
!65 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "__cuda_builtin_threadIdx_t", file: !4, line: 52, size: 8, flags: DIFlagTypePassByReference, elements: !66, identifier: "_ZTS26__cuda_builtin_threadIdx_t")
!66 = !{!67, !68, !69, !70, !75, !78, !82, !86, !89}
!67 = !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv", scope: !65, file: !4, line: 53, type: !7, scopeLine: 53, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!68 = !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_yEv", scope: !65, file: !4, line: 54, type: !7, scopeLine: 54, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!69 = !DISubprogram(name: "__fetch_builtin_z", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_zEv", scope: !65, file: !4, line: 55, type: !7, scopeLine: 55, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: DISPFlagOptimized)
!70 = !DISubprogram(name: "operator dim3", linkageName: "_ZNK26__cuda_builtin_threadIdx_tcv4dim3Ev", scope: !65, file: !4, line: 58, type: !71, scopeLine: 58, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!71 = !DISubroutineType(types: !72)
!72 = !{!15, !73}
!73 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !74, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!74 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !65)
!75 = !DISubprogram(name: "operator uint3", linkageName: "_ZNK26__cuda_builtin_threadIdx_tcv5uint3Ev", scope: !65, file: !4, line: 59, type: !76, scopeLine: 59, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!76 = !DISubroutineType(types: !77)
!77 = !{!21, !73}
!78 = !DISubprogram(name: "__cuda_builtin_threadIdx_t", linkageName: "_ZN26__cuda_builtin_threadIdx_tC4Ev", scope: !65, file: !4, line: 62, type: !79, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!79 = !DISubroutineType(types: !80)
!80 = !{null, !81}
!81 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !65, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!82 = !DISubprogram(name: "__cuda_builtin_threadIdx_t", linkageName: "_ZN26__cuda_builtin_threadIdx_tC4ERKS_", scope: !65, file: !4, line: 62, type: !83, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!83 = !DISubroutineType(types: !84)
!84 = !{null, !81, !85}
!85 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !74, size: 64)
!86 = !DISubprogram(name: "operator=", linkageName: "_ZNK26__cuda_builtin_threadIdx_taSERKS_", scope: !65, file: !4, line: 62, type: !87, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!87 = !DISubroutineType(types: !88)
!88 = !{null, !73, !85}
!89 = !DISubprogram(name: "operator&", linkageName: "_ZNK26__cuda_builtin_threadIdx_tadEv", scope: !65, file: !4, line: 62, type: !90, scopeLine: 62, flags: DIFlagPrivate | DIFlagPrototyped, spFlags: DISPFlagOptimized | DISPFlagDeleted)
!90 = !DISubroutineType(types: !91)
!91 = !{!92, !73}
!92 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !65, size: 64)
!93 = !{i32 7, !"Dwarf Version", i32 2}
!94 = !{i32 2, !"Debug Info Version", i32 3}
!95 = !{i32 1, !"wchar_size", i32 4}
!96 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!97 = !{i32 7, !"frame-pointer", i32 2}
!98 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!99 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!100 = !{!"clang version 3.8.0 (tags/RELEASE_380/final)"}
!101 = !{!102, !102, i64 0}
!102 = !{!"int", !103, i64 0}
!103 = !{!"omnipotent char", !104, i64 0}
!104 = !{!"Simple C++ TBAA"}
!105 = !{i32 2, i32 0}
!106 = distinct !DISubprogram(name: "stencil2d", scope: !1, file: !1, line: 2, type: !107, scopeLine: 2, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !114)
!107 = !DISubroutineType(types: !108)
!108 = !{null, !109, !112, !113, !113}
!109 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !110, size: 64)
!110 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !111)
!111 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!112 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !111, size: 64)
!113 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!114 = !{!115, !116, !117, !118, !119, !120}
!115 = !DILocalVariable(name: "in", arg: 1, scope: !106, file: !1, line: 2, type: !109)
!116 = !DILocalVariable(name: "out", arg: 2, scope: !106, file: !1, line: 2, type: !112)
!117 = !DILocalVariable(name: "w", arg: 3, scope: !106, file: !1, line: 2, type: !113)
!118 = !DILocalVariable(name: "h", arg: 4, scope: !106, file: !1, line: 2, type: !113)
!119 = !DILocalVariable(name: "x", scope: !106, file: !1, line: 3, type: !113)
!120 = !DILocalVariable(name: "y", scope: !106, file: !1, line: 3, type: !113)
!121 = !DILocation(line: 0, scope: !106)
!122 = !DILocation(line: 66, column: 27, scope: !123, inlinedAt: !124)
!123 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_xEv", scope: !3, file: !4, line: 66, type: !7, scopeLine: 66, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !6)
!124 = distinct !DILocation(line: 3, column: 11, scope: !106)
!125 = !DILocation(line: 79, column: 27, scope: !126, inlinedAt: !127)
!126 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_xEv", scope: !37, file: !4, line: 79, type: !7, scopeLine: 79, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !39)
!127 = distinct !DILocation(line: 3, column: 16, scope: !106)
!128 = !DILocation(line: 3, column: 14, scope: !106)
!129 = !DILocation(line: 53, column: 27, scope: !130, inlinedAt: !131)
!130 = distinct !DISubprogram(name: "__fetch_builtin_x", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv", scope: !65, file: !4, line: 53, type: !7, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !67)
!131 = distinct !DILocation(line: 3, column: 21, scope: !106)
!132 = !DILocation(line: 3, column: 19, scope: !106)
!133 = !DILocation(line: 67, column: 27, scope: !134, inlinedAt: !135)
!134 = distinct !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockIdx_t17__fetch_builtin_yEv", scope: !3, file: !4, line: 67, type: !7, scopeLine: 67, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !10)
!135 = distinct !DILocation(line: 3, column: 29, scope: !106)
!136 = !DILocation(line: 80, column: 27, scope: !137, inlinedAt: !138)
!137 = distinct !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN25__cuda_builtin_blockDim_t17__fetch_builtin_yEv", scope: !37, file: !4, line: 80, type: !7, scopeLine: 80, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !40)
!138 = distinct !DILocation(line: 3, column: 34, scope: !106)
!139 = !DILocation(line: 3, column: 32, scope: !106)
!140 = !DILocation(line: 54, column: 27, scope: !141, inlinedAt: !142)
!141 = distinct !DISubprogram(name: "__fetch_builtin_y", linkageName: "_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_yEv", scope: !65, file: !4, line: 54, type: !7, scopeLine: 54, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, declaration: !68)
!142 = distinct !DILocation(line: 3, column: 39, scope: !106)
!143 = !DILocation(line: 3, column: 37, scope: !106)
!144 = !DILocation(line: 4, column: 9, scope: !145)
!145 = distinct !DILexicalBlock(scope: !106, file: !1, line: 4, column: 7)
!146 = !DILocation(line: 4, column: 13, scope: !145)
!147 = !DILocation(line: 5, column: 36, scope: !145)
!148 = !DILocation(line: 5, column: 40, scope: !145)
!149 = !DILocation(line: 5, column: 31, scope: !145)
!150 = !{!151, !151, i64 0}
!151 = !{!"float", !103, i64 0}
!152 = !DILocation(line: 5, column: 51, scope: !145)
!153 = !DILocation(line: 5, column: 49, scope: !145)
!154 = !DILocation(line: 5, column: 77, scope: !145)
!155 = !DILocation(line: 5, column: 82, scope: !145)
!156 = !DILocation(line: 5, column: 86, scope: !145)
!157 = !DILocation(line: 5, column: 71, scope: !145)
!158 = !DILocation(line: 5, column: 69, scope: !145)
!159 = !DILocation(line: 5, column: 99, scope: !145)
!160 = !DILocation(line: 5, column: 104, scope: !145)
!161 = !DILocation(line: 5, column: 108, scope: !145)
!162 = !DILocation(line: 5, column: 93, scope: !145)
!163 = !DILocation(line: 5, column: 91, scope: !145)
!164 = !DILocation(line: 5, column: 28, scope: !145)
!165 = !DILocation(line: 5, column: 5, scope: !145)
!166 = !DILocation(line: 5, column: 20, scope: !145)
!167 = !DILocation(line: 6, column: 1, scope: !106)
