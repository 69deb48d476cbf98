"""The parser and the printer, against each other and against LLVM."""

import math
import re
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generators.strategies import cases
from oracles.judge import verify
from warpsmith import limits
from warpsmith.backends.process import run_tool
from warpsmith.backends.targets import NVPTX
from warpsmith.errors import InvalidIR
from warpsmith.ir.literals import read_float, spell_float
from warpsmith.ir.parser import parse_module, parse_type
from warpsmith.ir.printer import print_module
from warpsmith.ir.references import only_what_is_used
from warpsmith.ir.types import FLOAT, FLOATS
from warpsmith.source import subjects_in

FOREIGN = r"""
; ModuleID = 'sample.cu'
source_filename = "sample.cu"
target triple = "nvptx64-nvidia-cuda"
%struct.Node = type { %struct.Node*, [2 x <{ i8, float }>] }
$helper = comdat any
@0 = private unnamed_addr addrspace(4) constant [4 x i8] c"a;\22\00", align 1
@"odd name" = internal addrspace(1) global %struct.Node zeroinitializer, section "x", align 16
@unused = global i32 u0xFF

define linkonce_odr noundef range(i32 0, 9) i32 @helper(%struct.Node* nocapture byval(%struct.Node) align 8, i32) #0 comdat {
  %3 = getelementptr inbounds nuw %struct.Node, %struct.Node* %0, i64 0, i32 1, i32 %1
  %4 = load volatile i8, i8* %3, align 1, !range !3
  tail call i32 asm sideeffect "mov.u32 $0, %clock;", "=r"() #1
  %6 = zext nneg i8 %4 to i32
  switch i32 %6, label %7 [
    i32 0, label %"the end"
    i32 -1, label %7
  ]
7:
  %8 = cmpxchg weak ptr addrspace(1) @"odd name", i32 0, i32 %5 syncscope("device") acq_rel monotonic, align 4
  br label %"the end", !llvm.loop !4
"the end":
  %r = phi i32 [ 1, %2 ], [ 2, %7 ]
  ret i32 %r
}

define void @kernel(ptr %out) !dbg !7 {
    #dbg_value(ptr %out, !8, !DIExpression(DW_OP_deref), !9)
  %v = fadd fast <2 x half> splat (half 1.5), <half 0xH7E00, half -0.000000e+00>, !dbg !9
  %c = call i32 @helper(ptr byval(%struct.Node) align 8 %out, i32 ptrtoint (ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @0, i64 1) to i32)), !dbg !9
  store <2 x half> %v, ptr %out
  ret void
}

attributes #0 = { noinline memory(readwrite, argmem: read) alignstack=8 "frame-pointer"="all" }
attributes #1 = { nounwind }
!nvvm.annotations = !{!0}
!llvm.dbg.cu = !{!5}
!llvm.module.flags = !{!1}
!0 = !{ptr @kernel, !"kernel", i32 1}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i8 0, i8 9}
!4 = distinct !{!4}
!5 = distinct !DICompileUnit(language: DW_LANG_C99, file: !6, emissionKind: FullDebug)
!6 = !DIFile(filename: "sample.cu", directory: "/a b")
!7 = distinct !DISubprogram(name: "kernel", scope: !6, file: !6, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5)
!8 = !DILocalVariable(name: "out", arg: 1, scope: !7, file: !6, type: !DIBasicType(name: "long", size: 64))
!9 = !DILocation(line: 1, scope: !7)
"""


def test_foreign_ir_compiles_to_the_same_ptx_after_printing(llc):
    def ptx(text):
        ended = run_tool([llc(22), "-mcpu=sm_80"], text)
        assert ended.status == 0, ended.errors
        return re.sub(r"//.*", "", ended.output).replace("__unnamed_1", "_0").split()

    assert ptx(print_module(parse_module(FOREIGN))) == ptx(FOREIGN)


def test_a_kernel_takes_only_what_it_uses(tools):
    module = parse_module(FOREIGN)
    assert [variable.name for variable in only_what_is_used(module, "helper").variables] == ["odd name"]
    (subject,) = subjects_in(FOREIGN)
    assert (subject.name, len(subject.case.module.variables)) == ("kernel", 2)
    verify(tools.compiler, subject.case)


@given(cases())
def test_a_case_file_holds_the_whole_case(case):
    (subject,) = subjects_in(case.text())
    assert (subject.case.launch, subject.case.codegen, subject.flags.arguments or ()) == (
        case.launch,
        case.codegen,
        case.arguments,
    )
    assert print_module(parse_module(case.ir())) == case.ir()


@settings(max_examples=500)
@given(st.data())
def test_damaged_text_is_read_or_refused_with_a_line(data):
    words = re.findall(r"\w+|\W", FOREIGN)
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(words) - 1))
        words[at : at + data.draw(st.integers(0, 6))] = data.draw(st.lists(st.sampled_from(words), max_size=2))
    try:
        printed = print_module(parse_module("".join(words)))
    except InvalidIR as error:
        assert 1 <= error.line <= "".join(words).count("\n") + 1  # noqa: PT017
    else:
        assert printed.count("define ") <= words.count("define")


@given(st.sampled_from(list(FLOATS.values())), st.integers(0, 2**128 - 1), st.integers(0, 128))
def test_every_float_constant_survives(type_, bits, zeros):
    bits = (bits << zeros) % 2**type_.bits
    assert read_float(type_, spell_float(type_, bits)) == bits


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(1, 25))
def test_a_decimal_is_rounded_to_nearest(number, digits):
    text = f"{number:.{digits}e}"
    expected = None if math.isinf(float(text)) else int.from_bytes(struct.pack(">d", float(text)))
    assert read_float(FLOATS["double"], text) == expected


@pytest.mark.parametrize(
    ("type_", "text", "bits"),
    [
        ("fp128", "-6.475180e-4966", 1 << 127 | 1),
        ("fp128", "1.0000000000000000000000000000000002", 0x3FFF << 112 | 1),
        ("half", "1.00048828125000000000001", 0x3C01),
        ("half", "65520.0", None),
        ("float", "1.0e-999999999", 0),
        ("float", "1.0e999999999", None),
    ],
)
def test_a_decimal_does_not_go_through_a_double(type_, text, bits):
    assert read_float(FLOATS[type_], text) == bits


@given(st.floats(width=32, allow_nan=False))
def test_a_float_is_spelled_as_a_double(number):
    assert read_float(FLOAT, f"0x{struct.pack('>d', number).hex()}") == int.from_bytes(struct.pack(">f", number))


@pytest.mark.parametrize(
    ("text", "release", "size", "align"),
    [
        ("i24", 22, 4, 4),
        ("<3 x i32>", 22, 16, 16),
        ("<16 x i1>", 22, 2, 2),
        ("{ i8, i128 }", 22, 32, 16),
        ("<{ i8, i32 }>", 22, 5, 1),
        ("{ i8, i200 }", 21, 48, 16),
        ("{ i8, i200 }", 22, 64, 32),
    ],
)
def test_layout(text, release, size, align):
    layout, type_ = NVPTX.layout(release), parse_type(text)
    assert (layout.size(type_), layout.align(type_)) == (size, align)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("%a = add i32 %b, 1", "line 2: %b is not defined"),
        ("%a = add i32 1, 1\n%b = add i64 %a, 1", "line 3: %a has type i32, but is used as i64"),
        ("%a = fadd float 0x3FB999999999999A, 1.0", "line 2: expected a value of type float"),
        ("br label %nowhere\nx:", "line 2: there is no block %nowhere"),
        ("call void @missing()", "line 2: @missing is not defined"),
        ("%a = add i32 1, \u20131", "line 2: unexpected character U\\+2013 \\(en dash\\)"),
        ("%a = alloca " + "[1 x " * 100 + "i8" + "]" * 100, f"nested more than {limits.NESTING} deep"),
    ],
)
def test_errors_name_the_line(body, message):
    with pytest.raises(InvalidIR, match=message):
        parse_module(f"define void @f() {{\n{body}\nret void\n}}")


def test_types_that_double_at_each_step_are_refused():
    text = (
        "%t0 = type { i8 }\n"
        + "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(50))
        + "@g = global %t50 undef"
    )
    with pytest.raises(InvalidIR, match="limit"):
        parse_module(text)


@pytest.mark.parametrize(
    ("text", "bits"),
    [("1.000980e+00", 0x3C01), ("-inf", 0xFC00), ("+qnan", 0x7E00), ("-nan(0x1FF)", 0xFFFF), ("+snan(0x1)", 0x7C01)],
)
def test_floats_as_llvm_23_prints_them(text, bits):
    assert parse_module(f"@g = global half {text}").variables[0].initializer.bits == bits


@pytest.mark.parametrize(("opening", "closing"), [("```llvm", "```"), ("~~~llvm", "~~~"), ("~~~~ llvm", "~~~~")])
def test_markdown_fences_make_no_difference(opening, closing):
    assert parse_module(f"{opening}{FOREIGN}{closing}\n") == parse_module(FOREIGN)
