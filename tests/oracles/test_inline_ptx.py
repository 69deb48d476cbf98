"""Inline PTX on the reference: values worked out from the PTX ISA, which the compiled kernel must give as well."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracles.judge import judge
from oracles.ptx.expressions import folded
from oracles.reference import Indeterminate, Stop, Undefined, inline, interpret
from oracles.reference.promises import without_promises
from oracles.verdict import Verdict
from warpsmith.backends.targets import AMDGPU, NVPTX, Codegen
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module

WORDS = struct.pack("128I", *range(100, 228))


def kernel(body, threads=1, data=WORDS, results=1, grid=1):
    """Thread %t has `results` words at %mine, and stores the i32 %r there if the body defines it."""
    text = f"""
    @s = internal addrspace(3) global [256 x i32] undef, align 128
    @c = internal addrspace(4) constant [2 x i32] [i32 5, i32 6], align 8
    define ptx_kernel void @k(ptr %out, ptr %in) {{
      %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
      %mine = getelementptr [{results} x i32], ptr %out, i32 %t
      %own = getelementptr i32, ptr %in, i32 %t
      %shared = ptrtoint ptr addrspace(3) @s to i32
      {body}
      {"store i32 %r, ptr %mine" if "%r =" in body else ""}
      ret void
    }}"""
    arguments = bytes(4 * results * threads), data
    return Case(parse_module(text), "k", Launch(grid, threads), arguments, Codegen("sm_90"))


def asm(text, constraints="", arguments="", result="i32"):
    name = "" if result == "void" else "%r = " if result == "i32" else "%x = "
    return f'{name}call {result} asm sideeffect "{text}", "{constraints}"({arguments}) convergent\n'


def words(case):
    """What the reference expects, with None for a word that is not wholly known."""
    buffer = interpret(case).buffers[0]
    pairs = zip(buffer.data.view("<u4").tolist(), buffer.unknown.view("<u4").tolist(), strict=True)
    return [None if unknown else word for word, unknown in pairs]


def check(tools, case, expected):
    assert words(case) == expected
    result = judge(tools, case)
    assert (result.verdict, result.signature, result.executor) == (Verdict.OK, "", "emulator")


LOOP = "{ .reg .pred p; mov.u32 $0, 0; AGAIN: add.u32 $0, $0, 3; setp.le.u32 p, $0, $1; @p bra AGAIN; }"
COPY = (
    "{ .reg .b32 a; mad.lo.u32 a, $1, 16, $2; cp.async.cg.shared.global [a], [$3], 16, $4; cp.async.commit_group; %s }"
)
COPY_OPERANDS = "=r,r,r,l,r", "i32 %t, i32 %shared, ptr %in, i32 6"
VALUES = {
    "a guarded load, as Triton writes it": (
        "%p = icmp ult i32 %t, 1\n"
        + asm(r"mov.u32 $0, 0x7;\0A\09@$2 ld.global.L1::evict_last.b32 { $0 }, [ $1 + 4 ];", "=r,l,b", "ptr %own, i1 %p"),
        [101, 7],
    ),
    "tied": (asm("add.s32 $0, $0, $2;", "=r,0,n", "i32 %t, i32 -3"), [0xFFFFFFFD, 0xFFFFFFFE]),
    "escapes": (asm("{ .reg .b32 $$t${:uid}; mov.b32 $$t${:uid}, ${1:n}; mov.b32 ${0}, $$t${:uid}; }", "=&r,i", "i32 -9"), [9, 9]),
    "several outputs": (
        asm("ld.v2.u32 {$0, $1}, [$2+8];", "=r,=r,l", "ptr %in", "{i32, i32}") + "%r = extractvalue {i32, i32} %x, 1",
        [103, 103],
    ),
    "a cache policy": (
        asm(
            "{ .reg .b64 p; createpolicy.fractional.L2::evict_first.b64 p, 1.0; ld.global.nc.L2::cache_hint.u32 $0, [$1], p; }",
            "=r,l",
            "ptr %own",
        ),
        [100, 101],
    ),
    "memory as an operand": (asm("ld.u32 $0, $1;", "=r,*m", "ptr elementtype(i32) %own"), [100, 101]),
    "constant memory": (asm("ld.const.u32 $0, [$1+4];", "=r,l", "ptr addrspace(4) @c"), [6, 6]),
    "local memory": (
        "%a = alloca i32\n" + asm("{ .reg .u64 a; cvta.to.local.u64 a, $1; st.local.u8 [a], 200; ld.s8 $0, [$1]; }", "=r,l", "ptr %a"),
        [0xFFFFFFC8] * 2,
    ),
    "a shared address in 32 bits, as CUTLASS makes it": (
        '%a = call i32 asm "{ .reg .u64 a; cvta.to.shared.u64 a, $1; cvt.u32.u64 $0, a; }", "=r,l"'
        "(ptr addrspacecast (ptr addrspace(3) @s to ptr))\n%o = shl i32 %t, 2\n%b = add i32 %a, %o\n%n = xor i32 %b, 4\n"
        + asm("st.shared.u32 [$1], $3; bar.sync 0; ld.shared::cta.u32 $0, [$2];", "=r,r,r,r", "i32 %b, i32 %n, i32 %t"),
        [1, 0],
    ),
    "special registers": (asm("{ .reg .b32 x; mov.u32 x, %ntid.x; mov.u32 $0, %lanemask_eq; add.u32 $0, $0, x; }", "=r"), [3, 4]),
    "one label in two statements": (asm(LOOP, "=r,r", "i32 %t").replace("%r", "%a") + "%b = mul i32 %t, %a\n" + asm(LOOP, "=r,r", "i32 %b"), [3, 6]),
    "numbered registers twice": (asm("{ .reg .b32 t<2>; mov.b32 t1, 4; { .reg .b32 t<2>; mov.b32 t1, 5; } mov.b32 $0, t1; }", "=r"), [4, 4]),
    "a register of an earlier statement": (
        asm(".reg .pred odd; setp.eq.u32 odd, $0, 1;", "r", "i32 %t", "void") + asm("selp.b32 $0, 8, 9, odd;", "=r"),
        [9, 8],
    ),
    "a carry from one statement to the next": (
        asm("add.cc.u32 $0, $1, -1;", "=r,r", "i32 %t").replace("%r", "%a") + asm("addc.u32 $0, 10, 0;", "=r"),
        [10, 11],
    ),
    "lop3": (asm("lop3.b32 $0, $1, 3, 8, (0xF0 & 0xCC) | 0xAA;", "=r,r", "i32 %t"), [8, 9]),
    "halves, as cuda_fp16.h has them": (
        asm("{.reg .f16 low,high; cvt.rn.f16.f32 low, $1; cvt.rn.f16.f32 high, $2; mov.b32 $0, {low,high}; add.f16x2 $0,$0,$0;}",
            "=r,f,f", "float 1.0, float -2.0"),
        [0xC4004000] * 2,
    ),
    "narrow and wide operands": (
        asm("{ .reg .b64 a, b; mov.b128 {a, b}, $1; cvt.u32.u64 $0, b; .reg .b32 c; cvt.u32.u8 c, $2; add.u32 $0, $0, c; }",
            "=r,q,c", "i128 55340232221128654848, i8 -1"),
        [258, 258],
    ),
    "a vector and a predicate": (
        asm("setp.eq.u32 $0, $1, 0x20001;", "=b,r", "<2 x i16> <i16 1, i16 2>", "i1") + "%r = zext i1 %x to i32",
        [1, 1],
    ),
    "an atomic with its qualifiers in Triton's order": (
        asm("atom.global.gpu.acq_rel.max.s32 $0, [ $1 + 0 ], 101; ld.global.gpu.acquire.u32 $0, [$1];", "=r,l", "ptr %own"),
        [101, 101],
    ),
    "a contended reduction": (asm("red.add.u32 [$1], 5; bar.sync 0; ld.u32 $0, [$1];", "=r,l", "ptr %in"), [110, 110]),
    "a reduction of a pair": (asm("{ .reg .b32 a; mov.b32 a, 0x3c004000; red.add.noftz.f16x2 [$0], a; }", "l", "ptr %mine", "void"), [0x3C004000] * 2),
    "a shuffle with its predicate": (
        asm("{ .reg .pred p; shfl.sync.up.b32 $0|p, $1, 1, 0, 3; @p add.u32 $0, $0, 50; }", "=r,r", "i32 %t"),
        [0, 50],
    ),
    "a vote": (asm("{ .reg .pred p; setp.eq.u32 p, $1, 0; vote.sync.ballot.b32 $0, !p, 3; }", "=r,r", "i32 %t"), [2, 2]),
    "a counting barrier": (asm("{ .reg .pred p; setp.eq.u32 p, $1, 0; bar.red.popc.u32 $0, 1, 32, p; }", "=r,r", "i32 %t"), [1, 1]),
    "an asynchronous copy": (asm(COPY % "cp.async.wait_group 0; ld.shared.u32 $0, [a+4];", *COPY_OPERANDS), [101, 101]),
    "the zeros after it": (asm(COPY % "cp.async.wait_all; ld.shared.u32 $0, [a+8];", *COPY_OPERANDS), [0, 0]),
    "match.all": ("%x = call {i32, i1} @llvm.nvvm.match.all.sync.i32p(i32 3, i32 7)\n%r = extractvalue {i32, i1} %x, 0", [3, 3]),
    "a scoped atomic": ("%r = call i32 @llvm.nvvm.atomic.exch.gen.i.cta.i32.p0(ptr %own, i32 1)", [100, 101]),
    "ldu": ("%r = call i32 @llvm.nvvm.ldu.global.i.i32.p0(ptr %in, i32 4)\ncall void @llvm.nvvm.membar.gl()", [100, 100]),
}  # fmt: skip


@pytest.mark.parametrize("name", VALUES)
def test_values(tools, name):
    body, expected = VALUES[name]
    check(tools, kernel(body, threads=2), expected)


@pytest.mark.parametrize(
    "body",
    [
        asm("mov.u32 $0, %clock;", "=r"),
        asm("div.u32 $0, 1, $1;", "=r,r", "i32 0"),
        asm("{ .reg .pred p; setp.eq.u32 p, 0, 1; @p mov.u32 $0, 1; }", "=r"),
        asm("popc.b32 $0, $1;", "=r,r", "i32 poison"),
        asm("cvt.u32.u16 $0, $1;", "=r,h", "i8 1"),
        asm("addc.u32 $0, 1, 1;", "=r"),
        asm("activemask.b32 $0;", "=r"),
        asm(COPY % "cp.async.wait_group 1; ld.shared.u32 $0, [a];", *COPY_OPERANDS),
        # ptxas may fuse these, and the result is not zero only then.
        asm("{ .reg .f32 a; mul.f32 a, $1, $1; sub.f32 $0, a, 0f3F801001; }", "=r,f", "float 0x3FF0010020000000"),
    ],
)
def test_what_ptx_leaves_open_is_unknown(body):
    assert words(kernel(body, threads=2)) == [None, None]


@pytest.mark.parametrize(
    ("body", "stop", "reason"),
    [
        (asm("ld.global.u32 $0, [$1+512];", "=r,l", "ptr %in"), Undefined, "at offset 512"),
        (asm("ld.global.v2.u32 {$0, _}, [$1+4];", "=r,l", "ptr %in"), Undefined, "aligned to 8"),
        (asm("st.u32 [$0], $1;", "l,r", "ptr %in, i32 %t", "void"), Undefined, "threads race"),
        (asm("st.u32 [$0], 1;", "l", "ptr poison", "void"), Undefined, "poison pointer"),
        (asm("@$0 st.u32 [$1], 1;", "b,l", "i1 poison, ptr %own", "void"), Undefined, "poison as a guard"),
        (asm("st.u32 [$1], 1; ld.global.nc.u32 $0, [$1];", "=r,l", "ptr %own"), Undefined, "that the kernel writes"),
        (asm("ldu.global.u32 $0, [$1];", "=r,l", "ptr %own"), Undefined, "another address"),
        (asm("{ .reg .pred p; setp.eq.u32 p, $0, 0; @p bra.uni L; L: }", "r", "i32 %t", "void"), Undefined, "bra.uni"),
        (asm("movmatrix.sync.aligned.m8n8.trans.b16 $0, 1;", "=r"), Undefined, "whole warp"),
        (asm("ld.shared.u32 $0, [$1];", "=r,l", "ptr %in"), Indeterminate, "another address space"),
        (asm("wgmma.fence.sync.aligned;", result="void"), Indeterminate, "wgmma.fence.sync.aligned is not modelled"),
        (asm("mov.u32 $0, %frob;", "=r"), Indeterminate, "%frob in inline PTX is not modelled"),
        (asm("add.u32 $0, 1;", "=r"), Indeterminate, "add.u32 with 2 operands"),
        (asm("bra elsewhere;", result="void"), Indeterminate, "a branch out of"),
    ],
)
def test_stops(body, stop, reason):
    with pytest.raises(stop, match=reason):
        interpret(kernel(body, threads=2))


@pytest.mark.parametrize(
    ("target", "convention", "text", "letter"),
    [
        (NVPTX, "ptx_kernel", "// nothing", "r"),
        (AMDGPU, "amdgpu_kernel", "", "v"),
        (AMDGPU, "amdgpu_kernel", "; use $0", "s"),
    ],
)
def test_blank_assembly_passes_tied_values_on(target, convention, text, letter):
    call = asm(text, f"={letter},={letter},1,~{{memory}}", "i32 7", "{i32, i32}")
    module = parse_module(
        f"define {convention} void @k(ptr %out) {{\n{call}store {{i32, i32}} %x, ptr %out\nret void\n}}"
    )
    assert words(Case(module, "k", Launch(), (bytes(8),), target=target)) == [None, 7]
    assert not inline.shares_semantics(module)


def test_only_the_kernels_that_share_semantics_say_so():
    assert inline.shares_semantics(kernel(VALUES["lop3"][0]).module)
    assert not inline.shares_semantics(kernel(VALUES["ldu"][0]).module)


def test_assembly_that_llvm_may_move_is_a_promise():
    def promises(text):
        return without_promises(kernel(f'%r = call i32 asm "{text}", "=r,l"(ptr %in)').module)[1]

    assert promises("cvt.u32.u64 $0, $1;") == []
    assert promises("ld.u32 $0, [$1];") == ["asm without sideeffect"]
    assert promises("shfl.sync.idx.b32 $0, 1, 0, 31, -1;") == ["asm without convergent", "asm without sideeffect"]


GROUP, IN_GROUP = np.divmod(np.arange(32), 4)
# Where the ISA's figures put each thread's elements of A and of B, as rows and columns.
LAYOUTS = {
    "m16n8k8.row.col.f32.tf32.tf32.f32": (
        "<f4",
        [(GROUP, IN_GROUP), (GROUP + 8, IN_GROUP), (GROUP, IN_GROUP + 4), (GROUP + 8, IN_GROUP + 4)],
        [(IN_GROUP, GROUP), (IN_GROUP + 4, GROUP)],
    ),
    "m16n8k16.row.col.f32.f16.f16.f32": (
        "<f2",
        [(GROUP + 8 * (i in (2, 3, 6, 7)), 2 * IN_GROUP + (i & 1) + 8 * (i >= 4)) for i in range(8)],
        [(2 * IN_GROUP + (i & 1) + 8 * (i >= 2), GROUP) for i in range(4)],
    ),
    "m16n8k32.row.col.s32.s8.s8.s32": (
        "i1",
        [(GROUP + 8 * (4 <= i < 8 or i >= 12), 4 * IN_GROUP + (i & 3) + 16 * (i >= 8)) for i in range(16)],
        [(4 * IN_GROUP + (i & 3) + 16 * (i >= 4), GROUP) for i in range(8)],
    ),
}


def product_kernel(form, a, b, c):
    element, in_a, in_b = LAYOUTS[form]
    in_c = [(GROUP + 8 * (i >= 2), 2 * IN_GROUP + (i & 1)) for i in range(4)]
    sums = "<i4" if "s32" in form else "<f4"

    def held(matrix, places, kind):
        return np.stack([matrix[place] for place in places], axis=1).astype(kind).view("<u4")

    data = np.hstack([held(a, in_a, element), held(c, in_c, sums), held(b, in_b, element), np.zeros((32, 2), "<u4")])
    text = (
        "{ .reg .b32 a<4>, b<2>, c<4>; ld.v4.b32 {a0,a1,a2,a3}, [$0]; ld.v4.b32 {c0,c1,c2,c3}, [$0+16];"
        f"ld.v2.b32 {{b0,b1}}, [$0+32]; mma.sync.aligned.{form} {{c0,c1,c2,c3}}, {{a0,a1,a2,a3}}, {{b0,b1}}, {{c0,c1,c2,c3}};"
        "st.v4.b32 [$1], {c0,c1,c2,c3}; }"
    )
    body = "%p = getelementptr [12 x i32], ptr %in, i32 %t\n" + asm(text, "l,l", "ptr %p, ptr %mine", "void")
    return kernel(body, 32, data.tobytes(), results=4), held(a @ b + c, in_c, sums).ravel().tolist()


@pytest.mark.parametrize("form", LAYOUTS)
def test_mma_is_the_product_of_its_matrices(tools, form):
    random, depth = np.random.default_rng(1), 2 * len(LAYOUTS[form][1])
    a, b = random.integers(-8, 8, (16, depth)), random.integers(-8, 8, (depth, 8))
    check(tools, *product_kernel(form, a, b, random.integers(3000, 4000, (16, 8))))


@pytest.mark.parametrize("corner", [2.0**24, 1 + 2.0**-12, 2.0**-130, np.inf])
def test_a_sum_of_mma_that_may_round_is_unknown(corner):
    a = np.ones((16, 8))
    a[0, 0] = corner
    case, exact = product_kernel("m16n8k8.row.col.f32.tf32.tf32.f32", a, np.ones((8, 8)), np.ones((16, 8)))
    first_row = [4 * thread + at for thread in range(4) for at in range(2)]
    assert words(case) == [None if at in first_row else word for at, word in enumerate(exact)]


@pytest.mark.parametrize(
    ("moves", "is_transposed"),
    [
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {$0}, [row];", False),
        ("ldmatrix.sync.aligned.x2.trans.m8n8.shared.b16 {$0, a}, [row];", True),
        ("movmatrix.sync.aligned.m8n8.trans.b16 $0, $0;", True),
        ("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [row], {$0}; bar.sync 0; ld.shared.b32 $0, [a];", True),
    ],
)
def test_matrices_of_halves_move(tools, moves, is_transposed):
    matrix = np.arange(64, dtype="<u2").reshape(8, 8)
    text = "{ .reg .b32 a, row; ld.b32 $0, [$1]; mad.lo.u32 a, $2, 4, $3; mad.lo.u32 row, $2, 16, $3;"
    text += f"st.shared.b32 [a], $0; bar.warp.sync -1; {moves} }}"
    case = kernel(asm(text, "=r,l,r,r", "ptr %own, i32 %t, i32 %shared"), 32, matrix.tobytes())
    check(tools, case, (matrix.T if is_transposed else matrix).ravel().view("<u4").tolist())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(0xF0&0xCC)|0xAA", "234"),
        ("~0", "-1"),
        ("[%r+4*8]", "[%r+32]"),
        ("1<<64", "1<<64"),
        ("2**3", "2**3"),
        ("010+1", "010+1"),
    ],
)
def test_constant_expressions(text, expected):
    assert folded(text) == expected


PIECES = "$0 $1 $2 $3 " * 6 + "${1:n} $9 p a { } [$2] [$1+4] [] {$0,$1} {} _ , ; | ! @p @$1 L: 1 -1 1.5 (1<<2) %tid.x"
FORMS = (
    "mov.b32 mov.b64 mov.b128 add.u32 add.f32 addc.cc.u32 setp.eq.u32 selp.b32 cvt.u32.u64 cvta.to.shared.u64 ld.u32 "
    "ld.v2.u32 st.u32 st.volatile.b128 atom.cas.b32 red.add.noftz.f16x2 shfl.sync.up.b32 bar.sync bar.red.or.pred bra "
    "elect.sync cp.async.ca.shared.global cp.async.wait_group ex2.approx.f32 mad.wide.u32 redux.sync.min.f32 "
    "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 ldmatrix.sync.aligned.m8n8.x1.b16 .reg.b32"
)


@settings(max_examples=300)
@given(st.sampled_from(FORMS.split()), st.lists(st.sampled_from(PIECES.split()), max_size=5))
def test_malformed_assembly_raises_nothing_but_a_stop(form, operands):
    text = f"{{ .reg .pred p; .reg .b128 a; {form} {', '.join(operands)}; }}"
    with suppress(Stop):
        interpret(kernel(asm(text, "=r,r,l,b", "i32 %t, ptr %in, i1 true"), 32), most_steps=200)
