"""An interval must hold every right result, and little else."""

import random

import numpy as np
import pytest

from generators.build import without_flags
from generators.numbers import boundaries
from oracles.buffers import Buffer, rank
from oracles.reference import Indeterminate, interpret, softfloat
from oracles.reference.promises import without_promises
from oracles.values import read_typed
from warpsmith.backends.targets import AMDGPU, NVPTX
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module
from warpsmith.ir.types import DOUBLE, FLOAT, HALF

COUNT = 256


def run(body, *buffers, threads=1, target=NVPTX, after=""):
    """`body` has its lines separated by `;`. Its parameters are %out, %in1 and so on, and %t is the thread."""
    kind, register = (
        ("ptx", "llvm.nvvm.read.ptx.sreg.tid.x") if target is NVPTX else ("amdgpu", "llvm.amdgcn.workitem.id.x")
    )
    parameters = ", ".join(["ptr %out", *[f"ptr %in{at}" for at in range(1, len(buffers))]])
    lines = "\n".join([f"%t = call i32 @{register}()", *body.split(";"), "ret void"])
    text = f"define {kind}_kernel void @k({parameters}) {{\nentry:\n{lines}\n}}\n{after}"
    return interpret(Case(parse_module(text), "k", Launch(1, threads), buffers or (bytes(16),), target=target))


def ends(body, **options):
    """Of the float that `body` calls %r, or None if it is wholly unknown."""
    out = run(f"{body}; store float %r, ptr %out", **options).buffers[0]
    if out.open[:4].any():
        return None
    bits = out.interval_at(0, 4) or (int.from_bytes(out.data[:4].tobytes(), "little"),) * 2
    return tuple(softfloat.to_numbers(np.array(bits, np.uint64), FLOAT).tolist())


def triples(type_, source):
    """For each thread a low float, a high one, and one between them."""

    def one():
        if source.random() < 0.5:
            return source.choice([bits for bits in boundaries(type_) if bits % type_.sign < type_.infinity])
        return int(softfloat.to_bits(np.array(source.randrange(-24, 25) / 8), type_))

    def near(bits):
        return bits & type_.sign | min(bits % type_.sign + source.randrange(4), type_.infinity - 1)

    rows = []
    for _ in range(COUNT):
        first = one()
        row = np.array(
            source.choice([[first, near(first), near(first)], [first, one(), one()], [first] * 3]), np.uint64
        )
        rows.append(row[np.argsort(rank(row, type_.bits))])
    return np.array(rows).astype(f"<u{type_.bits // 8}").tobytes()


OPERATIONS = [
    *[f"{op} T %a, %b" for op in ("fadd", "fsub", "fmul", "fdiv", "fadd nsz", "fmul contract", "fdiv nsz")],
    *[f"call T @llvm.{name}(T %a, T %b)" for name in ("minnum", "maximum", "copysign", "pow", "atan2")],
    *[f"call T @llvm.{name}(T %a)" for name in ("fabs", "sqrt", "floor", "round", "exp", "log", "sin", "cosh", "asin")],
    "call T @llvm.fma(T %a, T %b, T %a)",
    "call T @llvm.fmuladd(T %a, T %b, T %b)",
    "fneg T %a",
    *[f"fcmp {test} T %a, %b; %r = zext i1 %x to I" for test in ("oeq", "une", "olt", "uge", "ord")],
    *[f"call i1 @llvm.is.fpclass(T %a, i32 {mask}); %r = zext i1 %x to I" for mask in (16, 96, 264, 519)],
    "call I @llvm.fptosi.sat(T %a)",
    "call T @llvm.nvvm.fma.rm.ftz.sat(T %a, T %b, T %b)",
]
ON_BITS = [
    f"bitcast T %a to I; %y = bitcast T %b1 to I; %z = {operation}; %r = bitcast I %z to T"
    for operation in ("add I %x, %y", "sub I %y, %x", "and I %x, %y", "or I %y, %x", "xor I %x, %y")
]


@pytest.mark.parametrize("type_", [HALF, FLOAT, DOUBLE], ids=str)
@pytest.mark.parametrize("operation", OPERATIONS + ON_BITS)
def test_an_operation_on_intervals_holds_its_result_for_any_point_in_them(operation, type_):
    source, size = random.Random(f"{operation} {type_}"), type_.bits // 8
    buffers = bytes(COUNT * size), triples(type_, source), triples(type_, source)
    result = "I" if " I" in operation and not operation.endswith("T") else "T"

    def outcome(choose):
        body = ["%u = freeze i1 undef"]
        for name, buffer in (("a", "%in1"), ("b", "%in2")):
            for at in range(3):
                body += [f"%p{name}{at} = getelementptr [3 x T], ptr {buffer}, i32 %t, i32 {at}"]
                body += [f"%{name}{at} = load T, ptr %p{name}{at}"]
            body += [choose.replace("X", name)]
        body += [f"%{'x' if ';' in operation else 'r'} = {operation}", "%p = getelementptr T, ptr %out, i32 %t"]
        text = ";".join([*body, f"store {result} %r, ptr %p"]).replace("T", type_.text).replace("I", f"i{type_.bits}")
        return run(text, *buffers, threads=COUNT).buffers[0]

    loose, exact = outcome("%Xs = select i1 %u, T %X0, T %X2; %X = fmul T %Xs, 1.0"), outcome("%X = fmul T %X1, 1.0")
    assert not loose.differs_from(exact).any()
    compared, at_most = ((~one.open.reshape(COUNT, size).any(axis=1)).sum() for one in (loose, exact))
    assert compared > at_most / (4 if operation in ON_BITS else 2)


EXP = "%e = call float @llvm.nvvm.ex2.approx.f(float 1.5)"


@pytest.mark.parametrize(
    "path",
    [
        "%r = freeze float %e",
        "%a = alloca float; store float %e, ptr %a; %r = load float, ptr %a",
        "%a = alloca i64; %b = alloca i64; store float %e, ptr %a; call void @llvm.memcpy.p0.p0.i32(ptr %b, ptr %a, i32 4, i1 false);"
        "%r = load float, ptr %b",
        "%i = bitcast float %e to i32; %s = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 1, i32 %i, i32 0, i32 31); %r = bitcast i32 %s to float",
        "%v = insertelement <2 x float> poison, float %e, i32 1; %a = alloca <2 x float>; store <2 x float> %v, ptr %a;"
        "%p = getelementptr float, ptr %a, i32 1; %r = load float, ptr %p",
        "%c = fcmp ogt float %e, 2.75; br i1 %c, label %a, label %b; b:; unreachable; a:; %r = phi float [%e, %entry]",
        "%i = bitcast float %e to i32; %d = sub nsw i32 %i, 1059760811; %h = and i32 %d, -8388608; %m = sub i32 %i, %h;"
        "%n = xor i32 %m, -2147483648; %f = bitcast i32 %n to float; %r = fmul float %f, -4.0",
        "%r = call float @llvm.maxnum.f32(float %e, float 1.0)",
        "%x = atomicrmw fmax ptr %out, float %e monotonic; %r = load float, ptr %out",
    ],
)  # fmt: skip
def test_an_interval_is_carried(path):
    low, high = ends(f"{EXP}; {path}")
    assert 2**1.5 - 2e-6 < low < 2**1.5 < high < 2**1.5 + 2e-6


def test_what_an_interval_does_not_decide_is_open():
    two = "%e = call float @llvm.nvvm.ex2.approx.f(float 1.0)"
    assert run(f"{two}; %i = fptosi float %e to i8; store i8 %i, ptr %out").buffers[0].hex()[:2] == "??"
    assert run(f"{EXP}; %i = fptosi float %e to i8; store i8 %i, ptr %out").buffers[0].hex()[:2] == "02"
    assert ends(f"{two}; %d = fsub float %e, 2.0; %r = fdiv float 1.0, %d") is None
    with pytest.raises(Indeterminate, match="not fixed"):
        run(f"{two}; %c = fcmp oeq float %e, 2.0; br i1 %c, label %a, label %a; a:")


def test_a_part_of_a_float_has_no_interval():
    assert not run(f"{EXP}; store float %e, ptr %out; store i8 0, ptr %out").buffers[0].intervals


def test_a_buffer_is_held_to_both_ends_of_an_interval_across_a_power_of_two():
    out = run("%e = call float @llvm.nvvm.ex2.approx.f(float 1.0); store float %e, ptr %out", bytes(4)).buffers[0]
    low, high = out.interval_at(0, 4)
    assert low < 0x40000000 < high
    layout = NVPTX.layout(22)
    for bits, is_wrong in ((low - 1, True), (low, False), (high, False), (high + 1, True), (high | 1 << 31, True)):
        actual = Buffer.known(bits.to_bytes(4, "little"))
        assert out.differs_from(actual).any() == actual.differs_from(out).any() == is_wrong
        assert bool(read_typed(actual, 0, FLOAT, layout).differences(read_typed(out, 0, FLOAT, layout))) == is_wrong


DOT = """br label %loop; loop:; %i = phi i32 [0, %entry], [%next, %loop]; %sum = phi float [0.0, %entry], [%r, %loop]
%p = getelementptr float, ptr %in1, i32 %i; %x = load float, ptr %p; %m = fmul FLAGS float %x, %x
%r = fadd FLAGS float %sum, %m; %next = add i32 %i, 1; %c = icmp eq i32 %next, 400; br i1 %c, label %done, label %loop
done:; store float %r, ptr %out"""


@pytest.mark.parametrize("flags", ["contract", "fast"])
def test_a_long_dot_product_may_be_fused_or_not(flags):
    terms = np.random.default_rng(1).normal(size=400).astype(np.float32)
    out = run(DOT.replace("FLAGS", flags), bytes(4), terms.tobytes()).buffers[0]
    fused = unfused = np.float32(0)
    for x in terms:
        fused, unfused = np.float32(float(fused) + float(x) ** 2), unfused + x * x
    for total in (fused, unfused, *([np.sum(terms[::-1] ** 2)] if flags == "fast" else [])):
        assert not out.differs_from(Buffer.known(total.tobytes())).any()
    assert out.differs_from(Buffer.known((fused * np.float32(1.001)).tobytes())).any()


def test_a_long_dot_product_is_exact_if_its_products_are():
    terms = np.arange(400, dtype=np.float32) % 9 / 4
    out = run(DOT.replace("FLAGS", "contract"), bytes(4), terms.tobytes()).buffers[0]
    assert out.hex() == np.sum(terms**2).tobytes().hex()


def test_contract_lets_a_factor_of_x_plus_one_be_distributed():
    low, high = ends("%s = fadd contract float 0x3E70000000000000, 1.0; %r = fmul contract float %s, 1.75")
    assert low <= 1.75 < float(np.float32(2**-24 * 1.75 + 1.75)) <= high < 1.750001
    assert ends("%s = fadd float 0x3E70000000000000, 1.0; %r = fmul contract float %s, 1.75") == (1.75, 1.75)


@pytest.mark.parametrize(
    ("operation", "least", "most"),
    [
        ("fdiv float 1.0, 3.0, !fpmath !0", 2.5, 8),
        ("fdiv arcp float 1.0, 3.0", 2, 10),
        ("fdiv afn float 1.0, 3.0", 4, 200),
    ],
)
def test_a_relaxed_quotient_is_within_so_many_ulps(operation, least, most):
    low, high = ends(f"%r = {operation}", after="!0 = !{float 2.500000e+00}")
    assert least <= (1 / 3 - low) * 2**25 <= most
    assert least <= (high - 1 / 3) * 2**25 <= most


@pytest.mark.parametrize(
    "operation",
    [
        "fdiv afn float 0x47E0000000000000, 0x47E0000000000000",
        "frem afn float 7.0, 2.0",
        "call float @llvm.nvvm.sin.approx.f(float 400.0)",
        "call float @llvm.nvvm.div.approx.f(float 0x47E0000000000000, float 0x47E0000000000000)",
    ],
)
def test_where_nothing_is_promised_the_result_is_open(operation):
    assert ends(f"%r = {operation}") is None


SIGNALLING = "float 0x7FF0000020000000"


def test_canonicalize_quiets_a_nan():
    out = run(f"%r = call float @llvm.canonicalize.f32({SIGNALLING}); store float %r, ptr %out", bytes(4)).buffers[0]
    assert out.differs_from(Buffer.known(bytes.fromhex("0100807f"))).any()
    assert not out.differs_from(Buffer.known(bytes.fromhex("ffffff7f"))).any()


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        (f"fneg {SIGNALLING}", "010080ff"),
        ("call float @llvm.fabs.f32(float 0xFFF8000020000000)", "0100c07f"),
        (f"call float @llvm.copysign.f32({SIGNALLING}, float -1.0)", "010080ff"),
    ],
)
def test_on_amdgpu_only_the_sign_of_a_nan_changes(operation, expected):
    body = f"%r = {operation}; store float %r, ptr %out"
    assert run(body, bytes(4), target=AMDGPU).buffers[0].hex() == expected
    assert run(body, bytes(4)).buffers[0].hex() == "????????"


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("%a = fmul reassoc float %x, 3.0; %b = fadd fast float %a, %x", 2),
        ("%a = fmul float %x, 3.0; %b = fadd reassoc float %a, %x", 0),
        ("%a = fdiv reassoc float %x, 3.0; %b = fadd reassoc float %a, %x", 0),
        ("%a = fmul reassoc float %x, %x; %b = fmul reassoc float %a, %a; %c = fmul reassoc float %b, %x", 2),
    ],
)
def test_reassoc_is_believed_only_on_small_polynomials_of_inputs(body, kept):
    module, _ = without_promises(
        parse_module(f"define void @f(float %x) {{\n{body.replace(';', chr(10))}\nret void\n}}")
    )
    assert sum("reassoc" in one.flags for one in module.instructions()) == kept


@pytest.mark.parametrize(("flag", "expected"), [("contract", (-(2.0**-149), 0)), ("", (-(2.0**-149),) * 2)])
def test_contract_lets_a_division_by_a_power_of_two_be_fused(flag, expected):
    least = "0x36A0000000000000"
    assert ends(f"%q = fdiv {flag} float {least}, 2.0; %r = fsub contract float %q, {least}") == expected


def test_a_lenient_run_expects_only_what_holds_once_the_flags_that_it_names_are_dropped():
    text = """define ptx_kernel void @k(ptr %out, i1 %c) {
      %n = fneg half 0xHC000
      %s = select nnan ninf nsz contract i1 %c, half %n, half 0xHC000
      %r = fsub nnan ninf nsz contract half 0xHFC00, %s
      store volatile half %r, ptr %out
      ret void
    }"""
    case = Case(parse_module(text), "k", Launch(), (bytes(2), bytes(1)))
    lenient = interpret(case, lenient=True)
    repaired = without_flags(case, lenient.broken_flags)
    assert "store volatile" in repaired.ir()
    assert list(lenient.buffers[0].unknown) == list(interpret(repaired).buffers[0].unknown)


def test_a_factor_that_is_one_wherever_it_is_not_poison_leaves_a_sum_that_may_be_fused():
    body = """%from = getelementptr float, ptr %in1, i32 %t; %x = load float, ptr %from
        %square = fmul contract float %x, %x; %unit = call nnan ninf float @llvm.fma.f32(float %square, float 0.0, float -1.0)
        %r = call contract float @llvm.fma.f32(float %x, float %unit, float %square)
        %to = getelementptr float, ptr %out, i32 %t; store float %r, ptr %to"""
    inputs = np.array([0x3F800001, 0x7F800000], np.uint32).tobytes()
    assert run(body, bytes(8), inputs, threads=2).buffers[0].interval_at(0, 4) == (0x34000000, 0x34000001)


def test_a_factor_whose_interval_starts_at_one_is_not_one():
    body = """%near = call contract bfloat @llvm.fma.bf16(bfloat 0xR4040, bfloat 0xR3EE0, bfloat 0xRBE98)
        %sum = call nnan ninf contract bfloat @llvm.fma.bf16(bfloat 0xR3EE0, bfloat %near, bfloat 0xR3F00)
        %r = fpext bfloat %sum to float"""
    low, high = ends(body)
    assert low <= 0.9453125 <= high
