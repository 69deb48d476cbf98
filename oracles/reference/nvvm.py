"""The NVVM intrinsics that compute from their operands alone. An approximation's result is unknown."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import numpy as np

from oracles.reference import floats, softfloat
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Lanes, combine, each, either, ones, wrap
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import FLOAT, FloatType, width

_MODES = tuple(softfloat.TO_INTEGER)
_INTEGER_SUFFIXES = {"s": "s", "us": "u", "i": "s", "ui": "u", "ll": "s", "ull": "u"}
# For each selector, the bytes of a prmt mode's result, highest first.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def _scalar(compute: Callable[..., int], sign: str = "u") -> Semantics:
    return on_numbers(sign, lambda bits, *numbers: each(compute, *numbers))


def _field(number: int, start: int, bits: int, sign: str) -> int:
    value = number >> start & ones(bits)
    return value - (value >> bits - 1 << bits) if sign == "s" and bits else value


def _permute(low: int, high: int, selector: int) -> int:
    result = 0
    for index in range(4):
        nibble = selector >> 4 * index & 15
        byte = (high << 32 | low) >> 8 * (nibble & 7) & 0xFF
        result |= ((byte >> 7) * 0xFF if nibble & 8 else byte) << 8 * index
    return result


def _permute_by(table: tuple[int, ...]) -> Semantics:
    return _scalar(lambda *words: _permute(words[0], words[1] if len(words) > 2 else 0, table[words[-1] & 3]))


def _dot(a_sign: str, b_sign: str, a_bits: int) -> Semantics:
    def compute(a: int, b: int, *rest: int) -> int:
        b >>= 16 * rest[0] if a_bits == 16 else 0  # idp2a's extra operand picks the high half.
        pairs = ((_field(a, i * a_bits, a_bits, a_sign), _field(b, i * 8, 8, b_sign)) for i in range(32 // a_bits))
        return rest[-1] + sum(x * y for x, y in pairs)

    return _scalar(compute)


def _leading_one(sign: str) -> Semantics:
    def one(bits: int, number: int, as_shift: int) -> int:
        position = (~number if number < 0 else number).bit_length() - 1
        return bits - 1 - position if as_shift and position >= 0 else position

    return on_numbers(sign, lambda bits, x, as_shift: each(lambda *pair: one(bits, *pair), x, as_shift))


def _limited(mode: str, amount: int) -> int:
    return min(amount, 32) if mode == "clamp" else amount % 32


def _integers() -> dict[str, Semantics]:
    table = {
        "prmt": _scalar(_permute),
        "mul24.i": _scalar(lambda a, b: _field(a, 0, 24, "s") * _field(b, 0, 24, "s")),
        "mul24.ui": _scalar(lambda a, b: _field(a, 0, 24, "u") * _field(b, 0, 24, "u")),
        "lohi.i2d": on_numbers("u", lambda bits, low, high: high << 32 | low),
        "fshl.clamp": _scalar(lambda high, low, n: (high << 32 | low) << min(n, 32) >> 32),
        "fshr.clamp": _scalar(lambda high, low, n: (high << 32 | low) >> min(n, 32)),
        **{f"prmt.{mode}": _permute_by(selectors) for mode, selectors in _PERMUTATIONS.items()},
        **{f"flo.{sign}": _leading_one(sign) for sign in "us"},
    }
    for suffix, sign in _INTEGER_SUFFIXES.items():
        table[f"mulhi.{suffix}"] = on_numbers(sign, lambda bits, a, b: a * b >> bits)
        table[f"sad.{suffix}"] = on_numbers(sign, lambda bits, a, b, c: abs(a - b) + c)
    for first, second in itertools.product("us", repeat=2):
        table[f"idp4a.{first}.{second}"] = _dot(first, second, 8)
        table[f"idp2a.{first}.{second}"] = _dot(first, second, 16)
    for mode in ("clamp", "wrap"):
        table[f"bmsk.{mode}"] = _scalar(lambda start, n, mode=mode: ones(_limited(mode, n)) << _limited(mode, start))
        table[f"zext.{mode}"] = _scalar(lambda a, n, mode=mode: _field(a, 0, _limited(mode, n), "u"))
        table[f"sext.{mode}"] = _scalar(lambda a, n, mode=mode: _field(a, 0, _limited(mode, n), "s"))
    return table


def _flushed(numbers: Array, type_: FloatType = FLOAT) -> Array:
    return np.where(abs(numbers) < floats.smallest_normal(type_), np.copysign(0.0, numbers), numbers)


def _float(compute: Callable[..., Array], flush: bool, *options: str) -> Semantics:
    """`compute` takes the operands' numbers, the result's type and the options."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        operands = floats.operands_of(state, instruction, values)
        flush_inputs = flush and instruction.operands[1].type == FLOAT
        inputs = [_flushed(operand.numbers) if flush_inputs else operand.numbers for operand in operands]
        type_ = floats.format_of(instruction.type)
        numbers = compute(*inputs, type_, *options)
        if flush:  # The ISA does not say whether a result is tiny before rounding or after.
            operands.append(operands[0]._replace(opaque=abs(numbers) == floats.smallest_normal(type_)))
        return floats.result_of(state, instruction, _flushed(numbers, type_) if flush else numbers, operands)

    return semantics


def _to_integer(sign: str, mode: str, flush: bool) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = floats.operands_of(state, instruction, [value]), width(instruction.type)
        whole = softfloat.TO_INTEGER[mode](_flushed(a.numbers) if flush else a.numbers)
        result = Lanes(wrap(floats.saturate(whole, sign, bits), bits), None, a.poison)
        return result.blurred(a.opaque | np.isnan(whole), ones(bits))  # What a NaN gives has changed between ISAs.

    return semantics


def _from_integer(sign: str, mode: str) -> Semantics:
    return lambda state, instruction, value: floats.from_integer(state, instruction, value, sign, mode)


def _min_max(x: Array, y: Array, type_: FloatType, name: str) -> Array:
    if "xorsign" not in name:
        return floats.extreme(x, y, "max" in name, "nan" in name)
    magnitude = floats.extreme(abs(x), abs(y), "max" in name, "nan" in name)
    return np.where(np.signbit(x) != np.signbit(y), -magnitude, magnitude)


def _with_signs_of_nans(semantics: Semantics) -> Semantics:
    """xorsign reads the sign of a NaN, which the conversion to doubles need not keep."""

    def blurred(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        a, b = floats.operands_of(state, instruction, values)
        result: Lanes = semantics(state, instruction, *values)
        return result.blurred(np.isnan(a.numbers) | np.isnan(b.numbers), FLOAT.sign)

    return blurred


def _saturate(x: Array, type_: FloatType) -> Array:
    return np.where(x > 0, np.minimum(x, 1.0), 0.0)


def _with_sign_of_zero(semantics: Semantics) -> Semantics:
    """The ISA does not say which zero clamping gives for -0."""

    def blurred(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        type_ = floats.format_of(instruction.type)
        result: Lanes = semantics(state, instruction, value)
        return result.blurred(value.bits >> type_.fraction == type_.sign >> type_.fraction, type_.sign)

    return blurred


_ROUNDED: dict[str, Callable[..., Array]] = {
    "add": softfloat.add,
    "mul": softfloat.multiply,
    "div": softfloat.divide,
    "fma": softfloat.fma,
    "sqrt": softfloat.square_root,
    "rcp": lambda x, type_, mode: softfloat.divide(np.ones_like(x), x, type_, mode),
}


def _approximate(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    poison = either(*[value.poison for value in values])
    return Lanes(values[0].bits, None, poison).blurred(np.array(True), ones(width(instruction.type)))


def _word_of_double(shift: int) -> Semantics:
    return lambda state, instruction, value: Lanes(
        value.bits >> shift & ones(32),
        None if value.unknown is None else value.unknown >> shift & ones(32),
        value.poison,
    )


def _narrowed(mode: str, relu: bool) -> Semantics:
    """One float to a 16-bit format, or two to a vector with the first in its high half."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        halves = []
        for operand in reversed(floats.operands_of(state, instruction, values)):
            numbers = softfloat.narrow(operand.numbers, floats.format_of(instruction.type), mode)
            half = floats.result_of(state, instruction, np.where(relu & (numbers <= 0), 0.0, numbers), [operand])
            halves.append(half.blurred(relu & (numbers == 0) & np.signbit(numbers), 1 << 15))
        return combine(np.array, halves) if len(halves) > 1 else halves[0]

    return semantics


def _floats() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for ftz, kind in (("", "f"), (".ftz", "f"), ("", "d")):
        flush = bool(ftz)
        table[f"saturate{ftz}.{kind}"] = _with_sign_of_zero(_float(_saturate, flush))
        for name, whole in (("floor", np.floor), ("ceil", np.ceil), ("trunc", np.trunc), ("fabs", np.abs)):
            table[f"{name}{ftz}.{kind}"] = _float(lambda x, type_, whole=whole: whole(x), flush)
        table[f"fabs{ftz}"] = table[f"fabs{ftz}.{kind}"]  # From LLVM 21 it is overloaded.
        for name in ("sin", "cos", "ex2", "lg2", "rsqrt", "sqrt", "rcp", "div"):
            table[f"{name}.approx{ftz}.{kind}"] = table[f"{name}.approx{ftz}"] = _approximate
        for end, nan in itertools.product(("fmin", "fmax"), ("", ".nan")):
            table[f"{end}{ftz}{nan}.{kind}"] = _float(_min_max, flush, end + nan)
            signed = _float(_min_max, flush, f"{end}{nan}.xorsign")
            table[f"{end}{ftz}{nan}.xorsign.abs.{kind}"] = _with_signs_of_nans(signed)
        for mode in _MODES:
            table |= {f"{name}.{mode}{ftz}.{kind}": _float(compute, flush, mode) for name, compute in _ROUNDED.items()}
            table[f"d2f.{mode}{ftz}"] = _float(softfloat.narrow, flush, mode)
            for suffix in ("i", "ui", "ll", "ull"):
                table[f"{kind}2{suffix}.{mode}{ftz}"] = _to_integer(_INTEGER_SUFFIXES[suffix], mode, flush)
                table[f"{suffix}2{kind}.{mode}"] = _from_integer(_INTEGER_SUFFIXES[suffix], mode)
    for name, mode, relu in itertools.product(("f2bf16", "ff2bf16x2", "ff2f16x2"), ("rn", "rz"), ("", ".relu")):
        table[f"{name}.{mode}{relu}"] = _narrowed(mode, bool(relu))
    return table | {"d2i.lo": _word_of_double(0), "d2i.hi": _word_of_double(32)}


INTRINSICS = {f"llvm.nvvm.{name}": semantics for name, semantics in (_integers() | _floats()).items()}
