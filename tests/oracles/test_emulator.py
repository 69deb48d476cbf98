"""The emulator against values worked out from the PTX ISA. Arithmetic on floats is in test_floats."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oracles.artifact import Artifact
from oracles.emulation.stops import Unsupported
from oracles.executor import Argument, Doubt, Job
from oracles.ptx.emulator import Emulator
from oracles.ptx.memory import WINDOWS, Memory
from oracles.ptx.parameters import pointer_parameters
from oracles.ptx.syntax import parse_ptx
from warpsmith.case import Launch


def module(body, before=""):
    return f""".version 8.6\n.target sm_90\n.address_size 64\n{before}
    .visible .entry k(.param .u64 out) {{
        .reg .b64 %out, %d, %e; .reg .b32 %r, %s; .reg .b16 %h; .reg .pred %p, %q;
        ld.param.u64 %out, [out]; /* the body */ {body}
        ret;
    }}"""


def run(body, before="", size=4, threads=1):
    job = Job(
        Artifact(module(body, before)),
        "k",
        Launch(1, threads),
        (Argument(bytes(size), True),),
        steps=1000,
        doubt=Doubt.EVERYTHING,
    )
    return Emulator().run(job)


RESULTS = [
    ("shl.b32 %r, 1, 32;", 0),
    ("shr.s32 %r, -8, 4000000000;", 0xFFFFFFFF),
    ("shf.l.clamp.b32 %r, 0x11111111, 0x22222222, 40;", 0x11111111),
    ("shf.r.wrap.b32 %r, 0x11111111, 0x22222222, 36;", 0x21111111),
    ("rem.s32 %r, -7, 2;", 0xFFFFFFFF),
    ("div.s32 %r, -7, 2;", 0xFFFFFFFD),
    ("abs.s32 %r, 0x80000000;", 0x80000000),
    ("bfe.s32 %r, 0x80000000, 28, 8;", 0xFFFFFFF8),
    ("bfe.s32 %r, -1, 4, 0;", 0),
    ("mov.b32 %s, 0x104; bfe.u32 %r, 0xABCD, %s, 8;", 0xBC),
    ("bfi.b32 %r, 0xFF, 0, 28, 8;", 0xF0000000),
    ("prmt.b32 %r, 0x83828100, 0x07060504, 0x7940;", 0x07FF0400),
    ("prmt.b32.b4e %r, 0x03020100, 0x07060504, 1;", 0x06070001),
    ("bfind.s32 %r, -1;", 0xFFFFFFFF),
    ("bfind.shiftamt.u32 %r, 2;", 30),
    ("brev.b32 %r, 6;", 0x60000000),
    ("mul24.hi.s32 %r, 0x800000, 0x010000;", 0xFF800000),
    ("mad.hi.sat.s32 %r, 0x7FFFFFFF, 4, 0x7FFFFFFF;", 0x7FFFFFFF),
    ("dp2a.hi.s32.u32 %r, 0xFFFF0002, 0x03FF0000, 1;", 508),
    ("lop3.b32 %r, 0xF0, 0xCC, 0xAA, 0x1A;", 0x1A),
    ("szext.wrap.s32 %r, 0x80, 40;", 0xFFFFFF80),
    ("bmsk.clamp.b32 %r, 30, 40;", 0xC0000000),
    ("sub.cc.u32 %s, 0, 1; subc.u32 %r, 5, 0;", 4),
    ("add.cc.u32 %s, -1, 1; madc.lo.u32 %r, 2, 3, 4;", 11),
    ("mov.b32 %s, 0x180; cvt.s32.s8 %r, %s;", 0xFFFFFF80),
    ("cvt.sat.u8.s32 %r, -5;", 0),
    ("cvt.rzi.u32.f32 %r, 0fBF800000;", 0),
    ("cvt.rzi.s32.f64 %r, 0d7FF8000000000000;", 0x80000000),
    ("cvt.rn.f16x2.f32 %r, 1.0, -2.0;", 0x3C00C000),
    ("copysign.f32 %r, -1.0, 2.0;", 0xC0000000),
    ("min.f32 %r, 0f00000000, 0f80000000;", 0x80000000),
    ("max.f32 %r, 0f7FC00000, 1.0;", 0x3F800000),
    ("add.sat.f32 %r, 0f7FC00000, 1.0;", 0),
    ("add.ftz.f32 %r, 0f80000001, 0f80000000;", 0x80000000),
    ("setp.ne.f32 %p, 0f7FC00000, 1.0; selp.b32 %r, 1, 2, %p;", 2),
    ("setp.eq.u32 %p, 0, 0; setp.lt.and.s32 %p|%q, 1, 0, !%p; mov.b32 %r, 3; @%q mov.b32 %r, 4;", 3),
    ("set.gt.f32.u32 %r, -1, 0;", 0x3F800000),
    ("mov.b16 %h, 1; mov.b32 %s, 0x20003; { .reg .b16 %h; mov.b32 {%h, _}, %s; } mov.b32 %r, {%h, %h};", 0x10001),
    ("mov.u32 %r, 010;", 8),
]


@pytest.mark.parametrize(("body", "result"), RESULTS)
def test_results(tools, body, result):
    body += " st.u32 [%out], %r;"
    assert tools.ptxas.validate([module(body)], "sm_90")[0].status == 0
    assert run(body).buffers[0].hex() == result.to_bytes(4, "little").hex()


@pytest.mark.parametrize(
    "body",
    [
        "div.u32 %r, 1, 0;",
        "",
        "sin.approx.f32 %r, 1.0;",
        ".local .u32 slot; ld.local.u32 %r, [slot];",
        "neg.f32 %r, 0f7FC00001;",
        "mul.f32 %s, 0f3F800800, 0f3F800800; add.f32 %r, %s, 0fBF801000;",
    ],
)
def test_what_the_isa_leaves_open_is_unknown(body):
    assert "??" in run(body + " st.u32 [%out], %r;").buffers[0].hex()


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("st.u32 [%out+4], 0;", "store out of bounds"),
        ("ld.u32 %r, [%out+-4];", "load out of bounds"),
        ("ld.u16 %h, [%out+1];", "misaligned load"),
        (".shared .u32 s; mov.u64 %d, s; st.u32 [%d], 0;", "store in the wrong address space"),
        ("ld.shared.u32 %r, [%out];", "load in the wrong address space"),
        ("cvta.const.u64 %d, c; st.u32 [%d], 0;", "store in const memory"),
        ("stacksave.u64 %e; alloca.u64 %d, 8; stackrestore.u64 %e; st.local.u32 [%d], 0;", "store out of bounds"),
        ("trap;", "trap"),
    ],
)
def test_faults(body, fault):
    assert run(body, ".const .u32 c;").fault.startswith(fault)


@pytest.mark.parametrize(
    "body",
    [
        "tcgen05.fence::before_thread_sync;",
        "ld.frob.u32 %r, [%out];",
        "mov.u32 %r, %frob;",
        "wgmma.fence.sync.aligned;",
    ],
)
def test_what_it_lacks_is_never_guessed(body):
    assert "not implemented" in run(body).obstacle


def test_a_parameter_of_no_stated_size_is_no_fault():
    ran = run("{ .param .b8 rest[16]; call.uni f, (rest); }", ".func f(.param .b8 more[]) { ret; }")
    assert (bool(ran.fault), "not implemented" in ran.obstacle) == (False, True)


def test_a_non_coherent_load_may_miss_the_launch_s_own_store():
    body = "st.global.u32 [%out], 1; ld.global.nc.u32 %r, [%out]; add.u32 %r, %r, 2; st.global.u32 [%out], %r;"
    assert run(body).buffers[0].hex() == "??000000"


def test_racing_stores_are_unknown_and_atomics_are_not():
    body = "mov.u32 %r, %tid.x; st.u32 [%out], %r; red.add.u32 [%out+4], %r;"
    assert run(body, size=8, threads=4).buffers[0].hex() == "??00000006000000"


def test_functions_take_registers_as_well_as_parameters():
    before = ".func (.reg .b32 sum) plus(.reg .b32 a, .reg .b32 b) { add.u32 sum, a, b; ret; }"
    assert run("call (%r), plus, (2, 3); st.u32 [%out], %r;", before).buffers[0].hex() == "05000000"


def test_pointer_parameters_are_told_from_offsets_and_values():
    ptx = """.entry k(.param .u64 offset, .param .u64 base, .param .u64 value) { .reg .b64 %a<5>;
        ld.param.u64 %a0, [offset]; ld.param.u64 %a1, [base]; ld.param.u64 %a2, [value];
        cvta.to.global.u64 %a3, %a1; add.u64 %a4, %a0, %a3; st.global.u64 [%a4], %a2; }"""
    assert pointer_parameters(parse_ptx(ptx).entry("k")) == {"base"}


@given(st.data())
def test_the_parser_reads_or_refuses_damaged_text(data):
    text = module(RESULTS[-2][0] + " top: @!%p bra top;", ".global .align 4 .b8 g[4] = {1, 2};")
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start]
        + data.draw(st.text(".;{}[]()<>,%@ a1\n", max_size=4))
        + text[start + data.draw(st.integers(0, 12)) :]
    )
    try:
        program = parse_ptx(damaged)
    except Unsupported as refusal:
        assert str(refusal)  # noqa: PT017
    else:
        assert len(program.forms) <= damaged.count(";")


@pytest.mark.parametrize("spelled", ["0d3FF555555555A1B2", "0f3FC0A1B2"])
def test_a_long_float_literal_initializes_16_bits_as_ptxas_does(spelled, tools):
    before = f".visible .global .align 2 .b16 g = {spelled};"
    emulated = run("ld.global.b16 %h, [g]; st.b16 [%out], %h;", before, size=2).buffers[0].data.tobytes()
    cubin, plain = (
        tools.ptxas.assemble(module("", text), "sm_90")[1] for text in (before, before.replace(spelled, "1"))
    )
    assert bytes(ours for ours, other in zip(cubin, plain, strict=True) if ours != other) == emulated


@pytest.mark.parametrize("threads", [1, 3, 32])
@pytest.mark.parametrize("operands", ["%h, %g", "%g, %h"])
def test_max_drops_a_signalling_nan_in_any_launch(operands, threads):
    body = f".reg .b16 %g; mov.b16 %h, 0xFD00; mov.b16 %g, 0x3C00; max.f16 %h, {operands}; st.b16 [%out], %h;"
    assert run(body, size=2, threads=threads).buffers[0].hex() == "003c"


@given(
    st.sampled_from(["", "global", "shared", "local", "const"]),
    st.sampled_from(["global", "shared", "local", "const"]),
    st.lists(st.integers(-4, 12).map(lambda word: 4 * word) | st.integers(-8, 48), min_size=4, max_size=4),
    st.sampled_from([0, 8]),
)
def test_what_a_reach_allows_the_full_check_allows_too(space, home, offsets, taken):
    memory, lanes = Memory(Launch(2, 2)), np.array([0, 1, 3])
    region, _ = memory.reserve(home, 40, 8), memory.reserve(home, 40, 8)
    memory.seal(0)
    start = region.address + (0 if space else WINDOWS[home])
    addresses = np.array([start + offsets[lane] for lane in lanes], np.uint64)
    stack = np.array([region.address + taken * (lane % 2) for lane in range(4)], np.uint64)
    reach = memory.reach(addresses, lanes, space, stack)
    for size, offset in itertools.product((1, 4, 8), range(-8, 48)):
        if reach.allows(offset, size, "store"):
            indices = memory.locate(addresses + np.uint64(offset % 2**64), lanes, space, size, "store", stack)
            assert indices.tolist() == (reach.indices + offset).tolist()
    is_plain = space in ("", home) and home != "const" and all(8 <= offsets[lane] < 40 for lane in lanes)
    assert reach.allows(0, 1, "store") or not is_plain
