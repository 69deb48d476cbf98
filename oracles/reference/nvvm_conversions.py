"""NVVM's conversions: between floats and integers, and to and from the narrow formats (PTX ISA, cvt)."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oracles.reference import floats, intervals, softfloat
from oracles.reference.floats import Reals
from oracles.reference.lanes import Array, Lanes, combine, either, ones, wrap
from oracles.reference.nvvm_floats import arithmetic, clamped, with_floats_as_bits
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import BFLOAT, FLOAT, HALF, FloatType, width

INTEGER_SUFFIXES = {"s": "s", "us": "u", "i": "s", "ui": "u", "ll": "s", "ull": "u"}
_RELU, _FINITE = ("", ".relu"), ("", ".satfinite")


class _Small(NamedTuple):
    """A format of 8 bits or fewer."""

    exponent: int  # Bits.
    fraction: int
    greatest: float
    slot: int = 8  # The bits that one takes in a pair.

    @property
    def sign(self) -> int:
        return 1 << self.exponent + self.fraction

    @property
    def least_exponent(self) -> int:
        return 2 - (1 << self.exponent - 1)


_SMALL = {
    "e4m3": _Small(4, 3, 448),
    "e5m2": _Small(5, 2, 57344),
    "e2m3": _Small(2, 3, 7.5),
    "e3m2": _Small(3, 2, 28),
    "e2m1": _Small(2, 1, 6, slot=4),
}


def _to_integer(sign: str, mode: str, ftz: str) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = floats.operands_of(state, instruction, [value]), width(instruction.type)
        whole = softfloat.TO_INTEGER[mode](floats.flushed(a.numbers, FLOAT) if ftz else a.numbers)
        result = Lanes(wrap(floats.saturate(whole, sign, bits), bits), None, a.poison)
        return result.blurred(a.opaque | np.isnan(whole), ones(bits))  # What a NaN gives has changed between ISAs.

    return intervals.monotonic(semantics)


def _from_integer(sign: str, mode: str) -> Semantics:
    return lambda state, instruction, value: floats.from_integer(state, instruction, value, sign, mode)


def _word_of_double(shift: int) -> Semantics:
    return lambda state, instruction, value: Lanes(
        value.bits >> shift & ones(32),
        None if value.unknown is None else value.unknown >> shift & ones(32),
        value.poison,
    )


def _narrow(numbers: Array, type_: FloatType, mode: str, finite: str) -> Array:
    limit = softfloat.greatest(type_) if finite else np.inf
    answer: Array = np.clip(softfloat.narrow(numbers, type_, mode), -limit, limit)
    return answer


def _to_16_bits(element: FloatType, mode: str, relu: str, finite: str) -> Semantics:
    """One float to a 16-bit format, or two to a vector with the first in its high half."""
    one = arithmetic(_narrow, "", mode, finite, clamp=relu)

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        halves = [one(state, instruction, value) for value in reversed(values)]
        return combine(np.array, halves) if len(halves) > 1 else halves[0]

    return with_floats_as_bits(semantics, element)


def _to_tf32(mode: str, relu: str, finite: str) -> Semantics:
    """A float with 10 bits of fraction, in an i32."""

    def compute(numbers: Array, type_: FloatType) -> Array:
        whole = floats.round_half_away if mode == "rna" else softfloat.TO_INTEGER[mode]
        limit = (2 - 2.0**-10) * 2.0**FLOAT.bias if finite else np.inf
        answer: Array = np.clip(softfloat.to_precision(numbers, 10, 1 - FLOAT.bias, whole), -limit, limit)
        return answer

    rounded = arithmetic(compute, "", clamp=relu)

    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        result: Lanes = rounded(state, instruction._replace(type=FLOAT), value)
        # A NaN whose payload is all in the bits that are cut off may be left as it is.
        return result.blurred(np.isnan(softfloat.to_numbers(value.bits, FLOAT)), ones(32))

    return semantics


def _packed(encode: Callable[[Reals], Lanes], slot: int) -> Semantics:
    """Two floats, of which the first goes high, or a vector of two, to a pair of codes in an i16."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        pair = [values[0].row(1), values[0].row(0)] if len(values) == 1 else values
        source = floats.format_of(instruction.operands[1].type)
        high, low = (encode(floats.read(state, value, source)) for value in pair)
        unknown = either(None if high.unknown is None else high.unknown << slot, low.unknown)
        return Lanes(high.bits << slot | low.bits, unknown, either(high.poison, low.poison))

    return semantics


def _to_small(small: _Small, relu: str) -> Semantics:
    def encode(a: Reals) -> Lanes:
        rounded = softfloat.to_precision(a.numbers, small.fraction, small.least_exponent, np.rint)
        numbers, nan = clamped(rounded, relu), np.isnan(rounded)
        size = np.fmin(np.where(nan, np.inf, abs(numbers)), small.greatest)
        exponent = np.where(size == 0, small.least_exponent, np.maximum(np.frexp(size)[1] - 1, small.least_exponent))
        codes = (exponent - small.least_exponent << small.fraction) + np.ldexp(size, small.fraction - exponent)
        code = Lanes(np.where(np.signbit(numbers) & ~nan, codes + small.sign, codes).astype(np.uint64), None, a.poison)
        if small.sign == 0x80:  # The others have no NaN, and give their greatest number for one.
            code = Lanes(np.where(nan, 0x7F, code.bits), None, a.poison).blurred(
                nan, 0x83 if small.fraction == 2 else 0x80
            )
        code = code.blurred((rounded == 0) & np.signbit(rounded) if relu else None, small.sign)
        return code.blurred(a.opaque, 2 * small.sign - 1)

    return _packed(encode, small.slot)


def _to_scale(mode: str, finite: str) -> Semantics:
    """ue8m0 is a power of two. The ISA does not say what becomes of a number that is below the least, or negative."""

    def encode(a: Reals) -> Lanes:
        power = softfloat.to_precision(a.numbers, 0, -127, softfloat.TO_INTEGER[mode])
        codes = np.where(np.isnan(power), 255, np.frexp(np.minimum(power, 2.0**127))[1] + 126)
        is_open = a.opaque | (a.numbers < 2.0**-127) | (power > 2.0**127) & (not finite)
        return Lanes(wrap(codes, 8), None, a.poison).blurred(is_open, 0xFF)

    return _packed(encode, 8)


def _unpacked(decode: Callable[[Array], Array], slot: int, used: int, relu: str = "") -> Semantics:
    """A pair of codes to a vector. Of each slot, the bits past the `used` ones must be zero."""

    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        pair = combine(np.array, [value, value])
        shifts = np.array([[0], [slot]], np.uint64)
        codes = pair.bits >> shifts & ones(slot)
        is_open = codes >> used != 0
        if pair.unknown is not None:
            is_open |= pair.unknown >> shifts & ones(slot) != 0
        numbers, type_ = decode(codes.astype(np.int64)), floats.format_of(instruction.type)
        source = Reals(numbers, is_open, np.isnan(numbers), pair.poison)
        result = floats.result_of(state, instruction, clamped(numbers, relu), [source])
        return intervals.either_zero(result, (numbers == 0) & np.signbit(numbers) & bool(relu), type_)

    return semantics


def _from_small(small: _Small, relu: str) -> Semantics:
    def decode(codes: Array) -> Array:
        exponent, fraction = np.divmod(codes % small.sign, 1 << small.fraction)
        significand = np.where(exponent == 0, fraction, fraction + (1 << small.fraction)).astype(np.float64)
        size = np.ldexp(significand, np.maximum(exponent - 1, 0) + small.least_exponent - small.fraction)
        size = np.where(size <= small.greatest, size, np.where(fraction == 0, np.inf, np.nan))
        return np.where(codes & small.sign, -size, size)

    return _unpacked(decode, small.slot, small.sign.bit_length(), relu)


def _table() -> dict[str, Semantics]:
    table = {"d2i.lo": _word_of_double(0), "d2i.hi": _word_of_double(32)}
    for (ftz, kind), mode in itertools.product((("", "f"), (".ftz", "f"), ("", "d")), softfloat.TO_INTEGER):
        table[f"d2f.{mode}{ftz}"] = arithmetic(softfloat.narrow, ftz, mode)
        for suffix in ("i", "ui", "ll", "ull"):
            table[f"{kind}2{suffix}.{mode}{ftz}"] = _to_integer(INTEGER_SUFFIXES[suffix], mode, ftz)
            table[f"{suffix}2{kind}.{mode}"] = _from_integer(INTEGER_SUFFIXES[suffix], mode)
    for mode, relu, finite in itertools.product(("rn", "rz"), _RELU, _FINITE):
        for name, element in (("f16", HALF), ("bf16", BFLOAT)):
            semantics = _to_16_bits(element, mode, relu, finite)
            table[f"f2{name}.{mode}{relu}{finite}"] = table[f"ff2{name}x2.{mode}{relu}{finite}"] = semantics
    for mode, relu, finite in itertools.product(("rn", "rz", "rna"), _RELU, _FINITE):
        table[f"f2tf32.{mode}{relu}{finite}"] = _to_tf32(mode, relu, finite)
    for (name, small), relu in itertools.product(_SMALL.items(), _RELU):
        table[f"{name}x2.to.f16x2.rn{relu}"] = _from_small(small, relu)
        for source, finite in itertools.product(("ff", "f16x2", "bf16x2"), _FINITE):  # It is finite whatever its name.
            table[f"{source}.to.{name}x2.rn{relu}{finite}"] = _to_small(small, relu)
    for source, mode, finite in itertools.product(("ff", "bf16x2"), ("rz", "rp"), _FINITE):
        table[f"{source}.to.ue8m0x2.{mode}{finite}"] = _to_scale(mode, finite)
    table["ue8m0x2.to"] = _unpacked(lambda codes: np.where(codes == 255, np.nan, 2.0 ** (codes - 127)), 8, 8)
    table["f2h.rn"] = table["f2h.rn.ftz"] = table["f2f16.rn"]  # A subnormal float rounds to zero anyway.
    table["h2f"] = with_floats_as_bits(floats.INSTRUCTIONS["fpext"], HALF)
    return table


CONVERSIONS = _table()
