"""Arithmetic that a compiler may fuse: `contract` and `llvm.fmuladd`.

A few such choices are listed, so that a result must be the fused or the unfused one. Any more make an interval.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oracles.reference import floats, intervals, softfloat
from oracles.reference.floats import Reals, format_of, has_flag, operands_of, result_of, rounded
from oracles.reference.intervals import Operation
from oracles.reference.lanes import Array, Lanes, either, pick
from oracles.reference.state import Semantics, State
from oracles.reference.stops import OverLimit
from warpsmith import limits
from warpsmith.ir.model import Instruction, Local
from warpsmith.ir.types import DOUBLE, FloatType, VectorType

MOST_CHOICES = 8


class _Fusable(NamedTuple):
    """Results that a later instruction may take unrounded, one row for each. A lane with no such result has NaN.

    They are matched by value, which follows them through negation, memory, selects and calls, as an optimizer can.
    """

    results: Array
    left: Array  # The operands.
    right: Array


def _remember(state: State, op: str, type_: FloatType, where: Array, *parts: Array) -> Array:
    """Notes the results `where`, and gives those for which there was no room."""
    where = where & state.mask
    if not where.any():
        return where
    new = [np.atleast_2d(np.where(where, part, np.nan)) for part in parts]
    if old := state.fusable.get((op, type_)):
        if len(old[0]) + len(new[0]) > limits.FUSABLE_MULTIPLIES:
            return where
        new = [np.concatenate(pair) for pair in zip(old, new, strict=True)]
    elif len(new[0]) > limits.FUSABLE_MULTIPLIES:
        return where
    state.fusable[op, type_] = tuple(new)
    return np.zeros_like(where)


def _matches(state: State, op: str, type_: FloatType, term: Array) -> Iterator[tuple[Array, _Fusable]]:
    """Each row that has the magnitude of `term` in some lane, and where that is."""
    if table := state.fusable.get((op, type_)):
        sizes = abs(table[0])
        is_found = np.any([(sizes == abs(row)) & state.mask for row in np.atleast_2d(term)], axis=(0, 2))
        for at in np.flatnonzero(is_found):
            yield (abs(term) == sizes[at]) & state.mask, _Fusable(*[part[at] for part in table])
            state.check_time()


def _is_rounded(x: Array, y: Array, product: Array, type_: FloatType) -> Array:
    """Where a product may not be exact. That of two doubles is, if their bits fit in one and it is in range."""
    if type_ != DOUBLE:
        return np.where(np.isnan(product), False, x * y != product)
    is_short = (np.frexp(x)[0] * 2.0**26 % 1 == 0) & (np.frexp(y)[0] * 2.0**26 % 1 == 0)
    is_normal = (abs(product) >= floats.smallest_normal(type_)) & np.isfinite(product)
    answer: Array = ~(is_short & is_normal) & (x != 0) & (y != 0) & np.isfinite(x) & np.isfinite(y)
    return answer


def _multiply(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    result: Lanes = floats.INSTRUCTIONS["fmul"](state, instruction, *values)
    if not has_flag(instruction, "contract"):
        return result
    type_ = format_of(instruction.type)
    x, y = factors = [softfloat.to_numbers(value.bits, type_) for value in values]
    # LLVM turns `(x + 1) * y` into `fma(x, y, y)`, so a factor that may be such a sum need not be rounded.
    is_loose = intervals.is_bounded(values[0]) | intervals.is_bounded(values[1])
    for where, _ in itertools.chain(*[_matches(state, "fadd", type_, factor) for factor in factors]):
        is_loose |= where
    product, is_bounded = rounded(x * y, type_), is_loose
    is_loose = is_loose | _remember(state, "fmul", type_, _is_rounded(x, y, product, type_) & ~is_loose, product, x, y)
    if not is_loose.any():
        return result
    # The interval must hold the unrounded product too, even if that underflows.
    is_zero = (intervals.size(values[0], type_) == 0) | (intervals.size(values[1], type_) == 0)
    error = np.where(is_bounded, intervals.size(result, type_) * 2.0 ** (1 - type_.fraction), 0)
    return intervals.widened(result, type_, is_loose, np.where(is_zero, 0, error + math.ulp(0)))


def _divide(state: State, instruction: Instruction, dividend: Lanes, divisor: Lanes) -> Lanes:
    """By a power of two it is a product, which may be fused as any other."""
    result: Lanes = floats.INSTRUCTIONS["fdiv"](state, instruction, dividend, divisor)
    if not has_flag(instruction, "contract"):
        return result
    type_ = format_of(instruction.type)
    y, least = softfloat.to_numbers(divisor.bits, type_), floats.smallest_normal(type_)
    is_product = (abs(np.frexp(y)[0]) == 0.5) & (abs(y) >= least) & (abs(y) <= 1 / least)
    is_product &= True if divisor.unknown is None else divisor.unknown == 0
    if not is_product.any():
        return result
    factor = Lanes(softfloat.to_bits(1 / np.where(is_product, y, 1), type_), poison=divisor.poison)
    return pick(is_product, _multiply(state, instruction._replace(op="fmul"), dividend, factor), result)


def _fusions(state: State, type_: FloatType, term: Array, other: Array, unfused: Array) -> Iterator[Array]:
    """The sums that fusing could give, where `term` has the value of an earlier `fmul contract`."""
    for where, (product, x, y) in _matches(state, "fmul", type_, term):
        factor = np.where(np.signbit(term) == np.signbit(product), x, -x)
        fused = unfused.copy()
        fused[where] = softfloat.fma(factor[where], np.broadcast_to(y, term.shape)[where], other[where], type_)
        yield fused


def _one_of(state: State, instruction: Instruction, candidates: Sequence[Array], operands: Sequence[Reals]) -> Lanes:
    """A result that the compiler may choose. A run with a plan takes one; any other spans them all."""
    type_ = format_of(instruction.type)
    first = softfloat.to_bits(candidates[0], type_)
    others = [one for one in candidates[1:] if ((softfloat.to_bits(one, type_) != first) & state.mask).any()]
    if not others:
        return result_of(state, instruction, candidates[0], operands)
    ways = [candidates[0], *others]
    if instruction.name and not isinstance(instruction.type, VectorType):  # Each element could go its own way.
        index = len(state.choices)
        state.choices.append(len(ways))
        if state.plan is not None:
            if index >= MOST_CHOICES:
                raise OverLimit(f"there are more than {MOST_CHOICES} ways to fuse")
            return result_of(state, instruction, ways[state.plan[index] if index < len(state.plan) else 0], operands)
    return intervals.hull([result_of(state, instruction, way, operands) for way in ways], type_)


def _choosing(semantics: Operation) -> Operation:
    """Extends it to intervals. The choices at their ends, made by a nameless copy, are not listed."""
    on_intervals = intervals.monotonic(semantics)

    def choosing(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        is_loose = either(*[value.spread != 0 for value in values if value.spread is not None])
        if is_loose is None:
            return semantics(state, instruction, *values)
        result = on_intervals(state, instruction._replace(name=""), *values)
        if (is_loose | ~state.mask).all():
            return result
        return pick(is_loose, result, semantics(state, instruction, *values))

    return choosing


@_choosing
def _fused_sum(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b = operands = operands_of(state, instruction, values)
    x, y, type_ = a.numbers, -b.numbers if instruction.op == "fsub" else b.numbers, format_of(instruction.type)
    candidates = [total := x + y]
    for operand, term, other in zip(instruction.operands, (x, y), (y, x), strict=True):
        if isinstance(operand, Local):
            candidates += _fusions(state, type_, term, other, total)
    result = _one_of(state, instruction, candidates, operands)
    if not (has_one := (abs(x) == 1) | (abs(y) == 1)).any():
        return result
    total = rounded(total, type_)
    may_change = has_one & ((total - x != y) | (total - y != x) | (total == 0))
    return intervals.widened(result, type_, _remember(state, "fadd", type_, may_change, total, x, y))


def _add(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    add: Operation = _fused_sum if has_flag(instruction, "contract") else floats.INSTRUCTIONS[instruction.op]
    return add(state, instruction, *values)


@_choosing
def _fmuladd(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    a, b, c = operands = operands_of(state, instruction, values)
    type_ = format_of(instruction.type)
    product = rounded(a.numbers * b.numbers, type_)
    fused, unfused = softfloat.fma(a.numbers, b.numbers, c.numbers, type_), product + c.numbers
    with_addend = _fusions(state, type_, c.numbers, product, unfused) if has_flag(instruction, "contract") else ()
    if floats.may_flush(state, type_):
        operands.append(a._replace(opaque=(product != 0) & (abs(product) <= floats.smallest_normal(type_))))
    if not state.target.is_exact:
        operands.append(a._replace(opaque=~floats.is_tame(a.numbers * b.numbers, type_)))
    return _one_of(state, instruction, [fused, unfused, *with_addend], operands)


def _fma(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    fma: Operation = floats.INTRINSICS["llvm.fma"] if state.target.is_exact else _fmuladd
    return fma(state, instruction, *values)


def _where_constant(state: State, value: Lanes, type_: FloatType, number: int) -> Array | None:
    """Where it is surely the number, if a compiler could know that: in other lanes it is poison or not fixed."""
    is_number: Array = softfloat.to_numbers(value.bits, type_) == number
    if value.unknown is not None:  # The bits of an interval are only its lower end.
        is_number = is_number & (value.unknown & ~np.uint64(0 if number else type_.sign) == 0)
    is_free = either(~state.mask, value.poison, value.vague)
    return is_number if ((is_number | is_free).all(axis=-1) & (is_number & state.mask).any(axis=-1)).any() else None


def _or_simpler(whole: Operation) -> Operation:
    """With `contract`, a factor of 1 or -1 leaves a sum that may be fused again, and an addend of 0 a product."""

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        result, type_ = whole(state, instruction, *values), format_of(instruction.type)
        if not has_flag(instruction, "contract"):
            return result
        typed = instruction.operands[-3:]
        if (is_zero := _where_constant(state, values[2], type_, 0)) is not None:
            product = _multiply(state, instruction._replace(op="fmul", operands=typed[:2]), *values[:2])
            result = pick(is_zero & intervals.is_bounded(product), product, result)
        for at, (unit, op) in itertools.product((0, 1), ((1, "fadd"), (-1, "fsub"))):
            if (is_unit := _where_constant(state, values[at], type_, unit)) is not None:
                terms = typed[2], typed[1 - at]
                total = _fused_sum(state, instruction._replace(op=op, operands=terms), values[2], values[1 - at])
                return pick(is_unit, total, result)
        return result

    return semantics


INSTRUCTIONS: dict[str, Semantics] = {"fadd": _add, "fsub": _add, "fmul": _multiply, "fdiv": _divide}
INTRINSICS: dict[str, Semantics] = {"llvm.fma": _or_simpler(_fma), "llvm.fmuladd": _or_simpler(_fmuladd)}
