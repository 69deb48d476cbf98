"""Floats that are known within an interval, and how exact operations carry one.

An interval has finite ends, and has both zeros or neither. What would need more is wholly unknown.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from oracles.reference import softfloat
from oracles.reference.lanes import Array, Lanes, combine, either, ones, pick
from oracles.reference.state import State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import DOUBLE, FLOAT, FloatType, Type, scalar, width

Operation = Callable[..., Lanes]  # The semantics of an instruction that gives one scalar or vector.


def is_bounded(value: Lanes) -> Array:
    return np.zeros(value.bits.shape, bool) if value.spread is None else value.spread != 0


def end(value: Lanes, is_high: bool) -> Lanes:
    """The value with each interval replaced by one of its ends."""
    if value.spread is None:
        return value
    assert value.unknown is not None
    unknown = value.unknown * (value.spread == 0)
    return Lanes(value.bits ^ value.spread if is_high else value.bits, unknown if unknown.any() else None, value.poison)


def ends(value: Lanes, type_: FloatType) -> tuple[Array, Array]:
    """The least and the greatest number that a value may be, or NaN if there is no telling."""
    low = softfloat.to_numbers(value.bits, type_)
    if value.unknown is not None:
        low = np.where((value.unknown != 0) & ~is_bounded(value), np.nan, low)
    if value.spread is None:
        return low, low
    return low, np.where(value.spread != 0, softfloat.to_numbers(value.bits ^ value.spread, type_), low)


def size(value: Lanes, type_: FloatType) -> Array:
    """The greatest magnitude that a value may have, or NaN."""
    answer: Array = np.maximum(*map(abs, ends(value, type_)))
    return answer


def _varying(spread: Array) -> Array:
    """The highest bit in which the ends differ, and all below it."""
    for shift in (1, 2, 4, 8, 16, 32):
        spread = spread | spread >> shift
    return spread


def between(low: Array, high: Array, type_: FloatType, poison: Array | None = None) -> Lanes:
    """Any number of the type from `low` to `high`, which are rounded outward."""
    low, high = softfloat.narrow(low, type_, softfloat.DOWN), softfloat.narrow(high, type_, softfloat.UP)
    return _from_ends(low, high, type_, poison)


def _from_ends(low: Array, high: Array, type_: FloatType, poison: Array | None) -> Lanes:
    bits = softfloat.to_bits(np.where(low == 0, -0.0, low), type_)
    spread = bits ^ softfloat.to_bits(np.where(high == 0, 0.0, high), type_)
    unknown = np.where((low == 0) & (high == 0), spread, _varying(spread))
    return Lanes(bits, unknown, poison, None, spread).blurred(~(np.isfinite(low) & np.isfinite(high)), ones(type_.bits))


def widened(value: Lanes, type_: FloatType, where: Array, error: Array | float = 0.0) -> Lanes:
    """In the elements `where`, with `error` added on each side. Only an end that is zero may then stay as it is."""
    if not where.any():
        return value
    low, high = ends(value, type_)
    low, high = (
        np.where(x == 0, x, np.nextafter(x, way)) for x, way in ((low - error, -np.inf), (high + error, np.inf))
    )
    wider = between(low, high, type_, value.poison)
    return wider if where.all() else pick(where, wider, value)


def either_zero(value: Lanes, where: Array, type_: FloatType) -> Lanes:
    """The value, which is a zero in the elements `where`, with either sign there."""
    if not where.any():
        return value
    is_zero = where if value.unknown is None else where & (value.unknown & type_.sign - 1 == 0)
    signs = np.full(value.bits.shape, type_.sign, np.uint64)
    return pick(is_zero, Lanes(signs, signs, value.poison, None, signs), value.blurred(where, type_.sign))


def hull(values: Sequence[Lanes], type_: Type) -> Lanes:
    """What is known of a value that lies anywhere between these."""
    return _hull(combine(np.stack, values), type_)


def _hull(rows: Lanes, type_: Type) -> Lanes:
    unknown, poison = (None if part is None else np.bitwise_or.reduce(part) for part in (rows.unknown, rows.poison))
    common, element = Lanes(rows.bits[0], unknown, poison), scalar(type_)
    differ = ((rows.bits != rows.bits[0]) | is_bounded(rows)).any(axis=0)
    if not (isinstance(element, FloatType) and element.bits <= 64 and differ.any()):
        return common.blurred(differ, ones(width(type_)))
    lows, highs = ends(rows, element)
    spanned = _from_ends(lows.min(axis=0), highs.max(axis=0), element, poison)
    return spanned if differ.all() else pick(differ, spanned, common)


def _points(value: Lanes, type_: Type) -> list[Lanes]:
    """Where a function that is monotonic on each side of zero has its extremes."""
    if value.spread is None or not isinstance(element := scalar(type_), FloatType):
        return [value]
    low, high = end(value, is_high=False), end(value, is_high=True)
    if not value.spread.any():
        return [low]
    has_zero = value.spread & element.sign != 0
    if not (has_zero & ((low.bits | high.bits) != element.sign)).any():  # The zeros may be the ends themselves.
        return [low, high]
    return [
        low,
        high,
        *(Lanes(np.where(has_zero, zero, low.bits), low.unknown, low.poison) for zero in (0, element.sign)),
    ]


def monotonic(semantics: Operation) -> Operation:
    """Extends to intervals an operation that is monotonic in each float operand, on each side of zero."""

    def on_intervals(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        if all(value.spread is None for value in values) or not state.target.is_exact:
            return semantics(state, instruction, *values)
        types = [operand.type for operand in instruction.operands[-len(values) :]]
        corners = list(itertools.product(*map(_points, values, types)))
        # All corners go through it at once, as the elements of one long vector.
        results = semantics(state, instruction, *[combine(np.vstack, column) for column in zip(*corners, strict=True)])
        return _hull(results.map(lambda part: part.reshape(len(corners), *values[0].bits.shape)), instruction.type)

    return on_intervals


def on_the_bits(semantics: Operation) -> Operation:
    """Extends add, sub, and, or or xor to a float's bits, where an exact operand moves its interval as a whole.

    That is how libraries take a float's exponent or its sign away, and give it another.
    """

    def moved(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
        result = semantics(state, instruction, a, b)
        if (spread := either(a.spread, b.spread)) is None or width(instruction.type) == 16 or instruction.op == "mul":
            return result
        type_ = FLOAT if width(instruction.type) == FLOAT.bits else DOUBLE
        first, last = (semantics(state, instruction, end(a, is_high), end(b, is_high)) for is_high in (False, True))
        is_whole = (is_bounded(a) != is_bounded(b)) & ((spread | first.bits ^ last.bits) & type_.sign == 0)
        if (doubt := either(first.vague, last.vague)) is not None:
            is_whole &= ~doubt
        if instruction.op not in ("add", "sub"):
            other = np.where(is_bounded(a), b.bits, a.bits)
            is_whole &= (~other if instruction.op == "and" else other) & _varying(spread) == 0
        least, most = np.minimum(first.bits, last.bits), np.maximum(first.bits, last.bits)
        is_float = (least & type_.sign - 1 != 0) & (most & type_.sign - 1 < type_.infinity)
        low, poison = np.where(most & type_.sign, most, least), either(first.poison, last.poison)
        return pick(is_whole, Lanes(low, _varying(least ^ most), poison, None, (least ^ most) * is_float), result)

    return moved
