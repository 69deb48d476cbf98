"""Integer instructions and intrinsics, after the LangRef."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from oracles.reference import intervals
from oracles.reference.lanes import Array, Lanes, each, either, ones, signed, strict, unsigned, wrap
from oracles.reference.state import Semantics, State, doubt
from oracles.reference.stops import AlwaysUndefined
from warpsmith.ir.model import DIVISIONS, Instruction
from warpsmith.ir.types import width

Reading = Callable[[Array, int], Array]
_READINGS: dict[str, Reading] = {"u": unsigned, "s": signed}
_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ORDERS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "ge": operator.ge,
    "lt": operator.lt,
    "le": operator.le,
}


def limits_of(sign: str, bits: int) -> tuple[int, int]:
    return (0, ones(bits)) if sign == "u" else (-(1 << bits - 1), ones(bits - 1))


def _overflows(numbers: Array, sign: str, bits: int) -> Array:
    low, high = limits_of(sign, bits)
    return (numbers < low) | (numbers > high)


def _wrap_failures(instruction: Instruction, bits: int, exact: Callable[[Reading], Array]) -> Array | None:
    """Where `nuw` or `nsw` fails. `exact` gives the unbounded result under one reading of the operands."""
    if not instruction.flags:
        return None
    signs = [sign for sign in "us" if f"n{sign}w" in instruction.flags]
    return either(*[_overflows(exact(_READINGS[sign]), sign, bits) for sign in signs])


def _flagged(state: State, instruction: Instruction, result: Lanes, failed: Array | None, *operands: Lanes) -> Lanes:
    """A flag cannot be shown to hold on unknown bits."""
    return result if failed is None else state.unless_flags_fail(instruction, result, either(failed, doubt(*operands)))


def _unknown(value: Lanes) -> Array:
    return np.zeros_like(value.bits) if value.unknown is None else value.unknown


@intervals.on_the_bits
def arithmetic(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits, compute = width(instruction.type), _ARITHMETIC[instruction.op]
    result = Lanes(wrap(compute(a.bits, b.bits), bits), None, either(a.poison, b.poison))
    if (unknown := either(a.unknown, b.unknown)) is not None:
        result.unknown = wrap(unknown | (0 - unknown), bits)  # A carry spreads doubt upward only.
    failed = _wrap_failures(instruction, bits, lambda read: compute(read(a.bits, bits), read(b.bits, bits)))
    return _flagged(state, instruction, result, failed, a, b)


@intervals.on_the_bits
def _bitwise(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits = _BITWISE[instruction.op](a.bits, b.bits)
    unknown = either(a.unknown, b.unknown)
    if unknown is not None and instruction.op != "xor":
        # A known 0 decides the result of `and`, and a known 1 that of `or`.
        flip = 0 if instruction.op == "and" else ones(width(instruction.type))
        unknown = unknown & (a.bits ^ flip | _unknown(a)) & (b.bits ^ flip | _unknown(b))
    failed = a.bits & b.bits != 0 if instruction.flags else None
    return _flagged(state, instruction, Lanes(bits, unknown, either(a.poison, b.poison)), failed, a, b)


def _shift(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits = width(instruction.type)
    too_far = b.bits >= bits
    amount = np.where(too_far, 0, b.bits)

    def move(value: Array) -> Array:
        if instruction.op == "shl":
            return wrap(value << amount, bits)
        if instruction.op == "lshr":
            return value >> amount
        return wrap(signed(value, bits) >> unsigned(amount, bits), bits)

    result = Lanes(move(a.bits), None if a.unknown is None else move(a.unknown), either(a.poison, b.poison))
    if b.unknown is not None:
        too_far = b.bits | b.unknown >= bits
    result = result.blurred(b.vague, ones(bits)).poisoned(too_far)
    if "exact" in instruction.flags:
        return _flagged(state, instruction, result, a.bits >> amount << amount != a.bits, a, b)
    failed = _wrap_failures(instruction, bits, lambda read: read(a.bits, bits) << unsigned(amount, bits))
    return _flagged(state, instruction, result, failed, a, b)


def _divide(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits, read = width(instruction.type), _READINGS[instruction.op[0]]
    divisor = state.certain(b, "a divisor")
    state.require(divisor == 0, "divides by zero", AlwaysUndefined)
    if instruction.op[0] == "s":
        could_be_least = (a.bits ^ 1 << bits - 1) & (_unknown(a) ^ ones(bits)) == 0
        state.require((divisor == ones(bits)) & either(could_be_least, a.poison), "divides the least integer by -1")
    x, y = read(a.bits, bits), read(np.where(divisor == 0, 1, divisor), bits)
    quotient = abs(x) // abs(y)
    quotient = np.where((x < 0) != (y < 0), -quotient, quotient)
    remainder = x - quotient * y
    if bits > 64:  # A compiler expands this into a loop over the bits.
        state.work += bits * 4 * (a.bits.size // state.count)
    result = strict(wrap(quotient if instruction.op.endswith("div") else remainder, bits), bits, (a,))
    if instruction.op == "srem" and not state.target.is_exact:
        result = result.blurred((x < 0) | (y < 0), ones(bits))
    return _flagged(state, instruction, result, remainder != 0 if instruction.flags else None, a)


def compare(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
    bits = width(instruction.operands[0].type)
    sign = 1 << bits - 1
    bias = sign if instruction.predicate[0] == "s" else 0  # Flipping the sign bit turns signed order into unsigned.
    holds = _ORDERS[instruction.predicate[-2:]](*(a.bits ^ bias, b.bits ^ bias) if bias else (a.bits, b.bits))
    result = Lanes(holds.astype(np.uint64), None, either(a.poison, b.poison))
    if (unknown := either(a.unknown, b.unknown)) is not None:
        differ = (a.bits ^ b.bits) & (unknown ^ ones(bits))
        decided = differ != 0 if instruction.predicate in ("eq", "ne") else differ > unknown
        result = result.blurred((unknown != 0) & ~decided, 1)
    return _flagged(state, instruction, result, (a.bits ^ b.bits) >= sign if instruction.flags else None, a, b)


def resize(state: State, instruction: Instruction, a: Lanes) -> Lanes:
    source, bits = width(instruction.operands[0].type), width(instruction.type)

    def convert(value: Array) -> Array:
        if instruction.op == "sext" and bits <= 64:
            return wrap((value ^ 1 << source - 1) - (1 << source - 1), bits)
        return wrap(signed(value, source) if instruction.op == "sext" else value, bits)

    result = Lanes(convert(a.bits), None if a.unknown is None else convert(a.unknown), a.poison)
    if "nneg" in instruction.flags:
        return _flagged(state, instruction, result, a.bits >> source - 1 != 0, a)
    return _flagged(state, instruction, result, _wrap_failures(instruction, bits, lambda read: read(a.bits, source)), a)


INSTRUCTIONS: dict[str, Semantics] = {
    **dict.fromkeys(_ARITHMETIC, arithmetic),
    **dict.fromkeys(_BITWISE, _bitwise),
    **dict.fromkeys(("shl", "lshr", "ashr"), _shift),
    **dict.fromkeys(DIVISIONS, _divide),
    **dict.fromkeys(("trunc", "zext", "sext"), resize),
}


def on_numbers(sign: str, compute: Callable[..., Array]) -> Semantics:
    """An intrinsic from a function of the operands' width and their signed or unsigned numbers."""

    def semantics(state: State, instruction: Instruction, *operands: Lanes) -> Lanes:
        source, bits = width(instruction.operands[1].type), width(instruction.type)
        numbers = [_READINGS[sign](operand.bits, source) for operand in operands]
        return strict(wrap(compute(source, *numbers), bits), bits, operands)

    return semantics


def _with_poison_switch(semantics: Semantics, trigger: Callable[[int], int]) -> Semantics:
    """For abs, ctlz and cttz, whose second operand makes one input poison."""

    def switched(state: State, instruction: Instruction, a: Lanes, switch: Lanes) -> Lanes:
        result: Lanes = semantics(state, instruction, a)
        if not switch.bits[0]:
            return result
        return result.poisoned(either(a.bits == trigger(width(instruction.type)), a.vague))

    return switched


def _saturating(sign: str, op: str) -> Semantics:
    def compute(bits: int, x: Array, y: Array) -> Array:
        low, high = limits_of(sign, bits)
        return _clamp(x << np.clip(y, 0, bits) if op == "shl" else _ARITHMETIC[op](x, y), low, high)

    def semantics(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> Lanes:
        result: Lanes = on_numbers(sign, compute)(state, instruction, a, b)
        return result.poisoned(b.bits | _unknown(b) >= width(instruction.type)) if op == "shl" else result

    return semantics


def _clamp(numbers: Array, low: int, high: int) -> Array:
    answer: Array = np.minimum(np.maximum(numbers, low), high)
    return answer


def _with_overflow(sign: str, op: str) -> Semantics:
    def semantics(state: State, instruction: Instruction, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
        bits, read = width(instruction.operands[1].type), _READINGS[sign]
        exact = _ARITHMETIC[op](read(a.bits, bits), read(b.bits, bits))
        return strict(wrap(exact, bits), bits, (a, b)), strict(wrap(_overflows(exact, sign, bits), 1), 1, (a, b))

    return semantics


def _reverse(unit: int) -> Semantics:
    def one(bits: int, number: int) -> int:
        return int(f"{number:0{bits}b}"[::-1], 2) if unit == 1 else int.from_bytes(number.to_bytes(bits // 8)[::-1])

    return on_numbers("u", lambda bits, x: each(lambda number: one(bits, number), x))


def _trailing_zeros(bits: int, x: Array) -> Array:
    return each(lambda number: (number & -number).bit_length() - 1 if number else bits, x)


def _carryless(x: int, y: int) -> int:
    return reduce(operator.xor, (x << at for at in range(y.bit_length()) if y >> at & 1), 0)


INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{sign}min": on_numbers(sign, lambda bits, x, y: np.minimum(x, y)) for sign in "us"},
    **{f"llvm.{sign}max": on_numbers(sign, lambda bits, x, y: np.maximum(x, y)) for sign in "us"},
    **{f"llvm.{sign}cmp": on_numbers(sign, lambda bits, x, y: (x > y).astype(np.int64) - (x < y)) for sign in "us"},
    **{f"llvm.{sign}{op}.sat": _saturating(sign, op) for sign in "us" for op in ("add", "sub", "shl")},
    **{f"llvm.{sign}{op}.with.overflow": _with_overflow(sign, op) for sign in "us" for op in _ARITHMETIC},
    "llvm.abs": _with_poison_switch(on_numbers("s", lambda bits, x: abs(x)), lambda bits: 1 << bits - 1),
    "llvm.ctlz": _with_poison_switch(on_numbers("u", lambda bits, x: bits - each(int.bit_length, x)), lambda bits: 0),
    "llvm.cttz": _with_poison_switch(on_numbers("u", _trailing_zeros), lambda bits: 0),
    "llvm.ctpop": on_numbers("u", lambda bits, x: each(int.bit_count, x)),
    "llvm.clmul": on_numbers("u", lambda bits, x, y: each(_carryless, x, y)),
    "llvm.bswap": _reverse(8),
    "llvm.bitreverse": _reverse(1),
    "llvm.fshl": on_numbers("u", lambda bits, x, y, z: x << z % bits | y >> bits - z % bits),
    "llvm.fshr": on_numbers("u", lambda bits, x, y, z: x << bits - z % bits | y >> z % bits),
}
