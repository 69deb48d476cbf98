"""Both interpreters' floating point against MPFR, on boundary values and in every rounding direction."""

import random

import numpy as np
import pytest

from generators.numbers import boundaries
from oracles.ptx import control, forms  # noqa: F401 (control fills the table)
from oracles.reference import interpret
from warpsmith.case import Case, Launch
from warpsmith.ir.parser import parse_module
from warpsmith.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, I64, width

gmpy2 = pytest.importorskip("gmpy2", reason="gmpy2 is not installed; it comes with the extra `test`")
COUNT = 1024
FORMATS = [HALF, BFLOAT, FLOAT, DOUBLE]
MODES = {"rn": gmpy2.RoundToNearest, "rz": gmpy2.RoundToZero, "rm": gmpy2.RoundDown, "rp": gmpy2.RoundUp}
ARITY = {"add": 2, "sub": 2, "mul": 2, "div": 2, "fma": 3, "sqrt": 1, "fmod": 2}


def number(bits, type_):
    if type_ == I64:
        return gmpy2.mpfr(bits - (bits >> 63 << 64), 64)
    sign, size = "-" if bits >= type_.sign else "", bits % type_.sign
    if size >= type_.infinity or not size:
        return gmpy2.mpfr(sign + ("0" if not size else "inf" if size == type_.infinity else "nan"))
    exponent, fraction = divmod(size, 1 << type_.fraction)
    significand = fraction + (1 << type_.fraction) if exponent else fraction
    return gmpy2.mpfr(f"{sign}0x{significand:x}p{max(exponent, 1) - type_.bias - type_.fraction}", 64, 16)


def operands(type_, count):
    source = random.Random(f"{type_} {count}")

    def one():
        edge = source.choice(boundaries(type_))
        return source.choice(
            [edge, edge, edge ^ source.getrandbits(width(type_) // 2), source.getrandbits(width(type_))]
        )

    return [[one() for _ in range(COUNT)] for _ in range(count)]


def check(results, op, columns, source, type_, mode="rn"):
    context = gmpy2.context(
        precision=type_.fraction + 1,
        emax=type_.bias + 1,
        emin=2 - type_.bias - type_.fraction,
        subnormalize=True,
        round=MODES[mode],
    )
    for got, *inputs in zip(results, *columns, strict=True):
        numbers = [number(bits, source) for bits in inputs]
        exact = op(*numbers) if callable(op) else None
        wanted = getattr(context, op)(*numbers) if exact is None else context.mul(exact, 1)
        assert str(float(number(int(got), type_))) == str(float(wanted)), [hex(bits) for bits in inputs]


def on_reference(code, columns, source, type_):
    loads = "".join(
        f"%p{at} = getelementptr i64, ptr %in{at}, i32 %t\n %{name} = load {source}, ptr %p{at}\n"
        for at, name in enumerate("abc"[: len(columns)])
    )
    module = parse_module(f"""define ptx_kernel void @k(ptr %out, {", ".join(f"ptr %in{at}" for at in range(len(columns)))}) {{
        %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        {loads} %r = {code}
        %slot = getelementptr i64, ptr %out, i32 %t
        store {type_} %r, ptr %slot
        ret void
    }}""")
    arguments = (bytes(8 * COUNT), *(np.array(column, np.uint64).tobytes() for column in columns))
    out = interpret(Case(module, "k", Launch(1, COUNT), arguments)).buffers[0]
    bits = out.data.view(np.uint64)
    assert not out.unknown.view(np.uint64)[bits & type_.sign - 1 <= type_.infinity].any(), (
        "only a NaN may have unknown bits"
    )
    return bits


def call(name, type_, source, count):
    return f"call {type_} @llvm.{name}({', '.join(f'{source} %{name}' for name in 'abc'[:count])})"


def on_emulator(form, columns):
    with np.errstate(all="ignore"):
        return forms.lookup(form).compute(forms.Options(), *[np.array(column, np.uint64) for column in columns])


@pytest.mark.parametrize("type_", FORMATS, ids=str)
@pytest.mark.parametrize("op", ARITY)
def test_reference_arithmetic(op, type_):
    columns = operands(type_, ARITY[op])
    code = f"f{op.replace('fmod', 'rem')} {type_} %a, %b" if ARITY[op] == 2 else call(op, type_, type_, ARITY[op])
    check(on_reference(code, columns, type_, type_), op, columns, type_, type_)


@pytest.mark.parametrize("type_", [FLOAT, DOUBLE], ids=str)
@pytest.mark.parametrize("op", ["add", "mul", "div", "fma", "sqrt"])
@pytest.mark.parametrize("mode", MODES)
def test_directed_rounding(mode, op, type_):
    columns = operands(type_, ARITY[op])
    code = call(f"nvvm.{op}.{mode}.{type_.text[0]}", type_, type_, ARITY[op])
    check(on_reference(code, columns, type_, type_), op, columns, type_, type_, mode)
    check(on_emulator(f"{op}.{mode}.{type_.suffix}", columns), op, columns, type_, type_, mode)


@pytest.mark.parametrize("type_", [HALF, BFLOAT], ids=str)
@pytest.mark.parametrize("op", ["add", "sub", "mul", "fma"])
def test_emulator_narrow_arithmetic(op, type_):
    columns = operands(type_, ARITY[op])
    check(on_emulator(f"{op}.rn.{type_.suffix}", columns), op, columns, type_, type_)


@pytest.mark.parametrize(
    ("source", "type_"), [(a, b) for a in (I64, DOUBLE, FLOAT) for b in FORMATS if a == I64 or b.bits < a.bits], ids=str
)
def test_conversions(source, type_):
    columns = operands(source, 1)
    code = f"{'sitofp' if source == I64 else 'fptrunc'} {source} %a to {type_}"
    check(on_reference(code, columns, source, type_), lambda x: x, columns, source, type_)
    for mode in MODES:
        form = f"cvt.{mode}.{type_.suffix}.{'s64' if source == I64 else source.suffix}"
        check(on_emulator(form, columns), lambda x: x, columns, source, type_, mode)


@pytest.mark.parametrize("type_", FORMATS, ids=str)
@pytest.mark.parametrize(
    ("name", "mode"), [("floor", "rmi"), ("ceil", "rpi"), ("trunc", "rzi"), ("rint", "rni"), ("round", None)]
)
def test_rounding_to_whole_numbers(name, mode, type_):
    columns, whole = operands(type_, 1), getattr(gmpy2, name if name == "rint" else f"rint_{name}")
    check(on_reference(call(name, type_, type_, 1), columns, type_, type_), whole, columns, type_, type_)
    if mode:
        check(on_emulator(f"cvt.{mode}.{type_.suffix}.{type_.suffix}", columns), whole, columns, type_, type_)
