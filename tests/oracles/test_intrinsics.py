"""Masked accesses, mbarriers and the intrinsics of AMDGPU and HLSL, against values worked out from their manuals."""

from dataclasses import replace

import pytest

from oracles.building import compile_case
from oracles.judge import judge
from oracles.reference import Indeterminate, Undefined, interpret
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Verdict
from warpsmith.backends.targets import AMDGPU, Codegen
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module
from warpsmith.source import saved_subject


def kernel(body, launch=None, target=None):
    """`body` has its lines separated by `;`."""
    text = "@bar = addrspace(3) global i64 undef, align 8\n"
    text += f"define ptx_kernel void @k(ptr %out, ptr %in) {{\nentry:\n{body.replace(';', chr(10))}\nret void\n}}"
    options = (Codegen("gfx90a"), AMDGPU) if target else (Codegen("sm_90"),)
    return Case(parse_module(text), "k", launch or Launch(), (bytes(4), bytes([1, 2, 3])), *options)


MASK, REST = "<4 x i1> <i1 true, i1 false, i1 true, i1 false>", "<4 x i8> <i8 10, i8 11, i8 12, i8 13>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"%v = call <4 x i8> @llvm.masked.load.v4i8.p0(ptr %in, {MASK}, {REST}); store <4 x i8> %v, ptr %out", "010b030d"),
        (f"%v = call <4 x i8> @llvm.masked.expandload.v4i8(ptr %in, {MASK}, {REST}); store <4 x i8> %v, ptr %out", "010b020d"),
        (f"call void @llvm.masked.store.v4i8.p0({REST}, ptr %out, {MASK})", "0a000c00"),
        (f"call void @llvm.masked.compressstore.v4i8({REST}, ptr %out, {MASK})", "0a0c0000"),
        ("%p = getelementptr i8, ptr %out, <4 x i32> <i32 1, i32 9, i32 1, i32 9>;"
         f"call void @llvm.masked.scatter.v4i8.v4p0({REST}, <4 x ptr> %p, {MASK})", "000c0000"),
    ],
)  # fmt: skip
def test_a_masked_access_touches_only_the_chosen_elements(body, expected):
    assert interpret(kernel(body)).buffers[0].hex() == expected


def test_a_chosen_element_must_be_in_bounds():
    with pytest.raises(Undefined, match="offset 3"):
        interpret(kernel(f"%v = call <4 x i8> @llvm.masked.load.v4i8.p0(ptr %in, <4 x i1> splat (i1 true), {REST})"))


def phase(count, wait="br i1 %done, label %end, label %wait"):
    """The last thread's store is read by the first, after an mbarrier."""
    return kernel(
        f"""%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(); %first = icmp eq i32 %t, 0; br i1 %first, label %init, label %go
        init:; call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @bar, i32 {count}); br label %go
        go:; call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
        %own = getelementptr i8, ptr %in, i32 %t; store i8 7, ptr %own
        %token = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @bar); br label %wait
        wait:; %done = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @bar, i64 %token); {wait}
        end:; %last = getelementptr i8, ptr %in, i32 2; %v = load i8, ptr %last
        %slot = getelementptr i8, ptr %out, i32 %t; store i8 %v, ptr %slot""",
        Launch(1, 3),
    )


def test_an_mbarrier_orders_accesses_in_the_reference_and_the_emulator(tools):
    assert interpret(phase(3)).buffers[0].hex() == "07070700"
    assert judge(tools, phase(3)).verdict is Verdict.OK


@pytest.mark.parametrize(
    ("case", "stop", "reason"),
    [
        (phase(2), Undefined, "more threads arrive"),
        (phase(4), Indeterminate, "not over"),
        (phase(0), Undefined, "out of range"),
        (phase(3, wait="br label %end"), Undefined, "race"),
    ],
)
def test_an_mbarrier_that_is_misused_gives_no_answer(case, stop, reason):
    with pytest.raises(stop, match=reason):
        interpret(case)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("amdgcn.sad.u8(i32 u0x01FF0005, i32 u0x03000002, i32 1)", 2 + 255 + 3 + 1),
        ("amdgcn.msad.u8(i32 u0x01FF0005, i32 u0x03000002, i32 1)", 2 + 3 + 1),
        ("amdgcn.sad.hi.u8(i32 5, i32 2, i32 1)", 0x30001),
        ("amdgcn.lerp(i32 u0xFF000101, i32 u0xFF000202, i32 u0x00000100)", 0xFF000201),
        ("amdgcn.sffbh.i32(i32 u0xFFF00000)", 12),
        ("amdgcn.sffbh.i32(i32 -1)", 0xFFFFFFFF),
        ("amdgcn.sdot4(i32 u0xFF02, i32 u0x0303, i32 10, i1 false)", 13),
        ("amdgcn.udot4(i32 u0xFF02, i32 u0x0303, i32 -5, i1 true)", 0xFFFFFFFF),
        ("amdgcn.bitop3.i32(i32 u0xF0, i32 u0xCC, i32 u0xAA, i32 106)", 106),
        ("dx.firstbituhigh.i32(i32 256)", 23),
        ("spv.firstbituhigh.i32(i32 256)", 8),
        ("spv.firstbitshigh.i32(i32 -257)", 8),
        ("spv.firstbitlow.i32(i32 0)", 0xFFFFFFFF),
        ("spv.sign.i32(i32 -9)", 0xFFFFFFFF),
        ("dx.sclamp.i32(i32 -9, i32 -2, i32 5)", 0xFFFFFFFE),
        ("dx.dot4add.i8packed(i32 10, i32 u0xFF02, i32 u0x0303)", 13),
        ("dx.udot.v2i32(<2 x i32> <i32 2, i32 3>, <2 x i32> <i32 5, i32 7>)", 31),
    ],
)
def test_intrinsics_on_the_parts_of_words(call, expected):
    case = kernel(f"%r = call i32 @llvm.{call}; store i32 %r, ptr %out", target=AMDGPU)
    assert interpret(case).buffers[0].hex() == expected.to_bytes(4, "little").hex()


@pytest.mark.parametrize(("arch", "expected"), [("gfx90a", "????????"), ("gfx1250", "00000000")])
def test_a_cluster_has_a_number_only_where_there_are_clusters(arch, expected):
    case = kernel("%r = call i32 @llvm.amdgcn.cluster.id.x(); store i32 %r, ptr %out", target=AMDGPU)
    assert interpret(replace(case, codegen=Codegen(arch))).buffers[0].hex() == expected


@pytest.mark.parametrize(("value", "expected"), [("7", "07000000"), ("%t", "????????")])
def test_writelane_wants_a_uniform_value(value, expected):
    text = f"""target triple = "amdgcn-amd-amdhsa"
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
      %t = call i32 @llvm.amdgcn.workitem.id.x()
      %r = call i32 @llvm.amdgcn.writelane.i32(i32 {value}, i32 3, i32 0)
      %p = getelementptr i32, ptr addrspace(1) %out, i32 %t
      store i32 %r, ptr addrspace(1) %p
      ret void
    }}"""
    case = Case(parse_module(text), "k", Launch(1, 4), (bytes(16),), Codegen("gfx90a"), AMDGPU)
    assert interpret(case).buffers[0].hex()[24:] == expected


@pytest.mark.parametrize("declares", [True, False])
def test_an_intrinsic_that_is_left_as_a_call_is_one_that_the_compiler_lacks(declares, llc, script):
    """LLVM 23 prints no declaration for it."""
    wrapper = script("llc", f"""set -o pipefail; {llc(22)} "$@" | sed '{"" if declares else "/^.extern/,/;/d"}'""")
    case = saved_subject(
        "define ptx_kernel void @k() {\ncall void @llvm.later()\nret void\n}\ndeclare void @llvm.later()"
    ).case
    with Toolchain(Setup(wrapper, executor="emulator")) as tools:
        assert compile_case(tools, case).signature == "LLVM 22 does not have llvm.later"


@pytest.mark.parametrize(
    ("change", "is_known"),
    [
        ("%new = bitcast i32 %old to i32", True),
        ("%new = select i1 true, i32 %old, i32 %r1", True),
        ("%low = and i32 %old, 65535; %high = and i32 %old, -65536; %new = or i32 %low, %high", True),
        ("%low = and i32 %old, 65535; %high = and i32 %r1, -65536; %new = or i32 %low, %high", False),
        ("%new = urem i32 %old, 255", False),
        ("%new = and i32 %old, 255", False),
        ("%new = and i32 %old, %r1", False),
        ("%new = call i32 @llvm.umin.i32(i32 %old, i32 -2)", False),
        ("%is = icmp ne i32 %old, 0; %new = select i1 %is, i32 %old, i32 %r1", False),
        ("%is = icmp eq i32 %old, 0; %new = select i1 %is, i32 %r1, i32 %old", False),
        (r'%new = call i32 asm "min.u32 $0, $1, $2\3B", "=r,r,r"(i32 %old, i32 -2)', False),
        (
            "%pair = bitcast i32 %old to <2 x i16>; %swapped = shufflevector <2 x i16> %pair, <2 x i16> poison,"
            " <2 x i32> <i32 1, i32 0>; %new = bitcast <2 x i16> %swapped to i32",
            False,
        ),
    ],
)
def test_a_fragment_is_unknown_once_a_register_of_it_is_changed(change, is_known):
    registers = ["i32 %new", *(f"i32 %r{at}" for at in range(1, 8))]
    fragment = f"{{{', '.join(['i32'] * 8)}}}"
    case = kernel(
        f"%c = call {fragment} @llvm.nvvm.wmma.m16n16k16.load.c.row.s32.p0(ptr %in);"
        + "".join(f"%{f'r{at}' if at else 'old'} = extractvalue {fragment} %c, {at};" for at in range(8))
        + f"{change}; call void @llvm.nvvm.wmma.m16n16k16.store.d.row.s32.p0(ptr %out, {', '.join(registers)})",
        Launch(1, 32),
    )
    expectation = interpret(replace(case, arguments=(bytes(1024), bytes(range(256)) * 4)))
    assert expectation.unknown == (0 if is_known else 8 * 1024)
