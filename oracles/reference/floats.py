"""Floating-point instructions and intrinsics that have one right number for a result."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oracles.reference import intervals, softfloat
from oracles.reference.integers import limits_of
from oracles.reference.lanes import Array, Lanes, each, either, ones, signed, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.model import Attributes, Instruction
from warpsmith.ir.types import I32, FloatType, Type, members, scalar, width

_ORDERS = {"eq": operator.eq, "gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
NAN, INFINITE, FINITE = 0x3, 0x204, 0x1F8  # As masks of llvm.is.fpclass.


class Reals(NamedTuple):
    """An operand as numbers. `opaque` marks those that are not known; a NaN is known without its payload."""

    numbers: Array
    opaque: Array
    signalling: Array
    poison: Array | None


def format_of(type_: Type) -> FloatType:
    element = scalar(type_)
    if not isinstance(element, FloatType) or element.bits > 64:
        raise Indeterminate(f"arithmetic on {element} is not modelled")
    return element


def may_flush(state: State, type_: FloatType) -> bool:
    """Whether subnormals may become zero. On purpose, NVPTX applies the f32 mode to narrower types too."""
    return _has_denormal_mode(state.frame.function.attributes, type_.bits)


@lru_cache(256)
def _has_denormal_mode(attributes: Attributes, bits: int) -> bool:
    for text in attributes:
        applies = text.startswith(('"denormal-fp-math"', "denormal_fpenv")) or (
            text.startswith('"denormal-fp-math-f32"') and bits <= 32
        )
        if applies and not text.endswith(('="ieee"', '="ieee,ieee"')):
            return True
    return False


def smallest_normal(type_: FloatType) -> float:
    return 2.0 ** (1 - type_.bias)


def flushed(numbers: Array, type_: FloatType) -> Array:
    return np.where(abs(numbers) < smallest_normal(type_), np.copysign(0.0, numbers), numbers)


def is_tame(numbers: Array, type_: FloatType) -> Array:
    """Where a number is small and has few fraction bits, so that every Vulkan or DirectX driver treats it alike.

    Sums and products of such numbers are exact as doubles, so this same test finds a result that was rounded.
    """
    answer: Array = (abs(numbers) <= 2.0**15) & (numbers * 256 % 1 == 0) & (rounded(numbers, type_) == numbers)
    return answer


def read(state: State, value: Lanes, type_: FloatType) -> Reals:
    numbers = softfloat.to_numbers(value.bits, type_)
    nan = np.isnan(numbers)
    opaque, known = np.zeros(nan.shape, bool), value.bits
    if value.unknown is not None:
        known = value.bits & ~value.unknown
        opaque = (value.unknown != 0) & (known & type_.sign - 1 <= type_.infinity)
    if may_flush(state, type_):
        opaque = opaque | (numbers != 0) & (abs(numbers) < smallest_normal(type_))
    if not state.target.is_exact:
        opaque = opaque | ~is_tame(numbers, type_) | (value.bits == type_.sign)
    return Reals(numbers, opaque, nan & (known & type_.quiet == 0), value.poison)


def operands_of(state: State, instruction: Instruction, values: Sequence[Lanes]) -> list[Reals]:
    typed = instruction.operands[-len(values) :]
    return [read(state, value, format_of(operand.type)) for value, operand in zip(values, typed, strict=True)]


def result_of(state: State, instruction: Instruction, numbers: Array, operands: Sequence[Reals]) -> Lanes:
    """Rounds to the instruction's type, and marks what a compiler may change."""
    type_ = format_of(instruction.type)
    result = Lanes(softfloat.to_bits(numbers, type_), None, either(*[operand.poison for operand in operands]))
    nan = np.isnan(numbers)
    if nan.any():
        # A NaN's sign and payload are not fixed. It is quiet, unless a signalling one was passed through.
        result = result.blurred(nan, type_.sign | type_.quiet - 1)
        result = result.blurred(either(*[nan & operand.signalling for operand in operands]), type_.quiet)
    opaque = either(*[operand.opaque for operand in operands])
    if may_flush(state, type_):
        magnitude = result.bits & type_.sign - 1  # A result that rounds up to the smallest normal may go too.
        opaque = either(opaque, (magnitude != 0) & (magnitude <= 1 << type_.fraction))
    if not state.target.is_exact:
        is_loose = instruction.op in ("fdiv", "frem") or instruction.callee.startswith(("llvm.sqrt.", "llvm.round."))
        opaque = either(opaque, ~is_tame(numbers, type_) | is_loose)
        result = result.blurred(numbers == 0, type_.sign)
    result = result.blurred(opaque, ones(type_.bits))
    return with_fast_math(state, instruction, result, operands) if instruction.flags else result


def has_flag(instruction: Instruction, flag: str) -> bool:
    return flag in instruction.flags or "fast" in instruction.flags


def with_fast_math(state: State, instruction: Instruction, result: Lanes, operands: Sequence[Reals] = ()) -> Lanes:
    """Applies `nsz`, `nnan` and `ninf`. The flags that allow another number are for `fast_math`."""
    type_, involved = scalar(instruction.type), list(operands)
    if isinstance(type_, FloatType):
        own = read(state, result, format_of(type_))
        is_free = ~intervals.is_bounded(result)  # An interval is finite, and has both zeros or neither.
        involved.append(own._replace(opaque=own.opaque & is_free))
        if has_flag(instruction, "nsz"):
            if (zero := either(*[(reals.numbers == 0) | reals.opaque for reals in operands])) is not None:
                # A zero gives its sign to the infinity that it divides into, and in copysign and xorsign.
                result = result.blurred(zero & (np.isinf(own.numbers) | ("sign" in instruction.callee)), type_.sign)
            result = result.blurred(own.opaque & is_free, type_.sign)
            result = intervals.either_zero(result, (own.numbers == 0) & is_free, type_)
    tests = [test for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)) if has_flag(instruction, flag)]
    failed = either(*[test(reals.numbers) | reals.opaque for test in tests for reals in involved])
    return state.unless_flags_fail(instruction, result, failed)


def exact(compute: Callable[..., Array]) -> Semantics:
    """An operation on doubles. For +, -, *, / and sqrt, rounding that again to a narrower type is harmless."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        operands = operands_of(state, instruction, values)
        return result_of(state, instruction, compute(*[operand.numbers for operand in operands]), operands)

    return semantics


def _remainder(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    state.work += 256 * len(np.atleast_2d(a.numbers))  # An exact remainder takes a loop over the exponents.
    return result_of(state, instruction, np.fmod(a.numbers, b.numbers), operands)


def rounded(numbers: Array, type_: FloatType) -> Array:
    return softfloat.to_numbers(softfloat.to_bits(numbers, type_), type_)


def _fma(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b, c = operands = operands_of(state, instruction, values)
    fused = softfloat.fma(a.numbers, b.numbers, c.numbers, format_of(instruction.type))
    return result_of(state, instruction, fused, operands)


def _canonicalize(state: State, instruction: Instruction, value: Lanes) -> Lanes:
    """It quiets a NaN, but may be dropped after arithmetic, whose NaN has an unknown quiet bit if that matters."""
    (a,), quiet = operands_of(state, instruction, [value]), format_of(instruction.type).quiet
    is_doubtful = np.zeros_like(a.signalling) if value.unknown is None else value.unknown & quiet != 0
    return result_of(state, instruction, a.numbers, [a._replace(signalling=a.signalling & is_doubtful)])


def _on_the_sign(as_arithmetic: Semantics, sign_of: Callable[..., Lanes]) -> Semantics:
    """The LangRef defines fneg, fabs and copysign on bits. But PTX's neg and abs return an unspecified NaN."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        if state.target.name != AMDGPU.name:
            result: Lanes = as_arithmetic(state, instruction, *values)
            return result
        value, source, sign = values[0], sign_of(*values), format_of(instruction.type).sign
        rest = None if value.unknown is None else value.unknown & sign - 1
        unknown = either(rest, None if source.unknown is None else source.unknown & sign)
        result = Lanes(value.bits & sign - 1 | source.bits & sign, unknown, either(value.poison, source.poison))
        if not instruction.flags:
            return result
        return with_fast_math(state, instruction, result, operands_of(state, instruction, values))

    return semantics


def _copysign(state: State, instruction: Instruction, magnitude: Lanes, sign: Lanes) -> Lanes:
    type_ = format_of(instruction.type)
    a, b = operands_of(state, instruction, (magnitude, sign))
    result = result_of(state, instruction, np.where(sign.bits & type_.sign, -1.0, 1.0) * abs(a.numbers), (a, b))
    return result.blurred(None if sign.unknown is None else sign.unknown & type_.sign != 0, type_.sign)


def extreme(x: Array, y: Array, greater: bool, keeps_nan: bool) -> Array:
    """The least or the greatest, with -0 below +0."""
    first = (x > y if greater else x < y) | (x == y) & (np.signbit(x) != greater)
    return np.where(first | np.isnan(x if keeps_nan else y), x, y)


def _min_max(name: str) -> Semantics:
    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        a, b = operands_of(state, instruction, values)
        if name.endswith("imum"):
            return result_of(state, instruction, extreme(a.numbers, b.numbers, "max" in name, True), (a, b))
        chosen = extreme(a.numbers, b.numbers, "max" in name, False)
        if name.endswith("imumnum"):
            return result_of(state, instruction, chosen, (a, b))
        # Releases disagree on what minnum and maxnum make of signalling NaNs and of zeros of two signs.
        result = result_of(state, instruction, chosen, (a._replace(opaque=a.opaque | a.signalling | b.signalling), b))
        two_zeros = (a.numbers == b.numbers) & (np.signbit(a.numbers) != np.signbit(b.numbers))
        return intervals.either_zero(result, two_zeros, format_of(instruction.type))

    return semantics


def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.copysign(1.0, x), whole)


def _holds(predicate: str, x: Array, y: Array) -> Array:
    unordered = np.isnan(x) | np.isnan(y)
    if predicate in ("true", "false"):
        return np.full(x.shape, predicate == "true")
    if predicate in ("ord", "uno"):
        return np.where(unordered, predicate == "uno", predicate == "ord")
    return np.where(unordered, predicate[0] == "u", _ORDERS.get(predicate[1:], operator.ne)(x, y))


def _compare(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    holds = _holds(instruction.predicate, a.numbers, b.numbers)
    is_open = a.opaque | b.opaque
    if state.target.is_exact and any(value.spread is not None for value in values):
        # The pairs of ends that are farthest apart give both orders that can be. A tie needs an overlap.
        lows, highs = (
            operands_of(state, instruction, [intervals.end(value, is_high) for value in values])
            for is_high in (False, True)
        )
        a, b = operands = [low._replace(opaque=low.opaque | high.opaque) for low, high in zip(lows, highs, strict=True)]
        is_open = a.opaque | b.opaque
        for x, y in ((a.numbers, highs[1].numbers), (highs[0].numbers, b.numbers)):
            is_open |= _holds(instruction.predicate, x, y) != holds
        overlap = (a.numbers <= highs[1].numbers) & (b.numbers <= highs[0].numbers)
        is_open |= overlap & (_holds(instruction.predicate, a.numbers, a.numbers) != holds)
    result = Lanes(holds.astype(np.uint64), None, either(a.poison, b.poison)).blurred(is_open, 1)
    return with_fast_math(state, instruction, result, operands) if instruction.flags else result


def saturate(whole: Array, sign: str, bits: int) -> Array:
    """Whole numbers as Python integers, clamped to a type's range, with 0 for NaN."""
    low, high = limits_of(sign, bits)
    return each(lambda x: int(min(max(x, low), high)), np.where(np.isnan(whole), 0.0, whole))


def _to_integer(sign: str, saturating: bool) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = operands_of(state, instruction, [value]), width(instruction.type)
        whole = np.trunc(a.numbers)
        numbers = saturate(whole, sign, bits)
        result = Lanes(wrap(numbers, bits), None, a.poison).blurred(a.opaque, ones(bits))
        return result if saturating else result.poisoned((numbers != whole.astype(object)) | a.opaque)

    return semantics


def _rounded_to_integer(whole: Callable[[Array], Array]) -> Semantics:
    """lround and lrint, whose result is unspecified if it does not fit."""

    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        (a,), bits = operands_of(state, instruction, [value]), width(instruction.type)
        numbers = saturate(whole(a.numbers), "s", bits)
        unspecified = a.opaque | (numbers != whole(a.numbers).astype(object))
        return Lanes(wrap(numbers, bits), None, a.poison).blurred(unspecified, ones(bits))

    return semantics


def _scale(state: State, instruction: Instruction, value: Lanes, exponent: Lanes) -> Lanes:
    type_ = format_of(instruction.type)
    a, reach = read(state, value, type_), 2 * type_.bias + type_.fraction + 2
    powers = np.clip(signed(exponent.bits, width(instruction.operands[2].type)), -reach, reach).astype(np.int32)
    result = result_of(state, instruction, np.ldexp(a.numbers, powers), [a])
    return result.blurred(exponent.vague, ones(type_.bits)).poisoned(exponent.poison)


def _split(state: State, instruction: Instruction, value: Lanes) -> tuple[Lanes, Lanes]:
    (a,), (fraction_type, exponent_type) = operands_of(state, instruction, [value]), members(instruction.type)
    fraction, exponent = np.frexp(a.numbers)
    power = Lanes(wrap(exponent, width(exponent_type)), None, a.poison)
    power = power.blurred(a.opaque | ~np.isfinite(a.numbers), ones(width(exponent_type)))
    return result_of(state, instruction._replace(type=fraction_type), fraction, [a]), power


def from_integer(state: State, instruction: Instruction, value: Lanes, sign: str, mode: str) -> Lanes:
    source, type_ = width(instruction.operands[-1].type), format_of(instruction.type)
    numbers = softfloat.from_integers(signed(value.bits, source) if sign == "s" else value.bits, type_, mode)
    result = strict(softfloat.to_bits(numbers, type_), type_.bits, [value])
    if not state.target.is_exact:
        result = result.blurred(abs(numbers) >= 1 << type_.fraction + 1, ones(type_.bits))
    failed = either(value.bits >> source - 1 != 0, value.vague) if "nneg" in instruction.flags else None
    return state.unless_flags_fail(instruction, result, failed)


def _class_of(bits: Array, type_: FloatType) -> Array:
    magnitude = bits & type_.sign - 1
    rank = (magnitude != 0).astype(np.int64) + (magnitude >= 1 << type_.fraction) + (magnitude == type_.infinity)
    position = np.where(bits & type_.sign, 5 - rank, 6 + rank)  # From -inf at bit 2 to +inf at bit 9.
    answer: Array = np.where(magnitude > type_.infinity, magnitude & type_.quiet != 0, position)
    return answer


def is_class(state: State, instruction: Instruction, value: Lanes, test: Lanes) -> Lanes:
    type_, low = format_of(instruction.operands[1].type), intervals.end(value, is_high=False)
    possible = (2 << _class_of(intervals.end(value, is_high=True).bits, type_)) - (1 << _class_of(low.bits, type_))
    found = possible & test.bits.astype(np.int64)
    return strict(wrap(found != 0, 1), 1, [low, test]).blurred((found != 0) & (found != possible), 1)


def is_in(classes: int) -> Semantics:
    return lambda state, instruction, value: is_class(state, instruction, value, state.full(I32, classes))


def _converting(sign: str) -> Semantics:
    return lambda state, instruction, value: from_integer(state, instruction, value, sign, softfloat.NEAREST)


def _negated(value: Lanes) -> Lanes:
    return Lanes(~value.bits, value.unknown, value.poison)


# Between two floats of one sign, each of these is monotonic in every operand.
_MONOTONIC_INSTRUCTIONS: dict[str, Semantics] = {
    "fadd": exact(operator.add),
    "fsub": exact(operator.sub),
    "fmul": exact(operator.mul),
    "fdiv": exact(operator.truediv),
    "fneg": _on_the_sign(exact(operator.neg), _negated),
    "fpext": exact(operator.pos),
    "fptrunc": exact(operator.pos),
    "fptoui": _to_integer("u", saturating=False),
    "fptosi": _to_integer("s", saturating=False),
}
_MONOTONIC_INTRINSICS: dict[str, Semantics] = {
    "llvm.fabs": _on_the_sign(exact(np.abs), lambda value: Lanes(np.zeros_like(value.bits))),
    "llvm.copysign": _on_the_sign(_copysign, lambda magnitude, sign: sign),
    "llvm.sqrt": exact(np.sqrt),
    "llvm.fma": _fma,
    "llvm.floor": exact(np.floor),
    "llvm.ceil": exact(np.ceil),
    "llvm.trunc": exact(np.trunc),
    "llvm.round": exact(round_half_away),
    **{f"llvm.{name}": exact(np.rint) for name in ("rint", "nearbyint", "roundeven")},
    **{f"llvm.{end}{kind}": _min_max(end + kind) for end in ("min", "max") for kind in ("num", "imum", "imumnum")},
    "llvm.canonicalize": _canonicalize,
    "llvm.fptoui.sat": _to_integer("u", saturating=True),
    "llvm.fptosi.sat": _to_integer("s", saturating=True),
    **dict.fromkeys(("llvm.lround", "llvm.llround"), _rounded_to_integer(round_half_away)),
    **dict.fromkeys(("llvm.lrint", "llvm.llrint"), _rounded_to_integer(np.rint)),
    "llvm.ldexp": _scale,
}
INSTRUCTIONS: dict[str, Semantics] = {
    **{name: intervals.monotonic(semantics) for name, semantics in _MONOTONIC_INSTRUCTIONS.items()},
    "frem": _remainder,
    "fcmp": _compare,
    "uitofp": _converting("u"),
    "sitofp": _converting("s"),
}
INTRINSICS: dict[str, Semantics] = {
    **{name: intervals.monotonic(semantics) for name, semantics in _MONOTONIC_INTRINSICS.items()},
    "llvm.frexp": _split,
    "llvm.is.fpclass": is_class,
}
