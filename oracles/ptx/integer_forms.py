"""Integer arithmetic, logic and bit manipulation (PTX ISA 9.7.1, 9.7.2, 9.7.8 and prmt).

The caller cuts each result to its type. numpy gives 0 for a shift of 64 or more, or the sign if signed.
"""

from __future__ import annotations

import operator

import numpy as np

from oracles.ptx.forms import CARRY, MASKS, Form, Options, Words, paired, row, same, value_of, words_of
from oracles.ptx.syntax import TYPE_BITS

INTEGER = "[us](?:16|32|64)"
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ONE = np.uint64(1)
_POSITIONS = np.arange(4, dtype=np.uint64)[:, None]  # Of the bytes in a word, one row for each.


def _saturated(numbers: Words) -> Words:
    return np.clip(numbers, -(1 << 31), (1 << 31) - 1)


@row(f"(add|sub).({INTEGER})")
def _add(op: str, type_: str) -> Form:
    return same(type_, 2, getattr(operator, op))


@row("add.([us]16x2)")
def _add_pairs(type_: str) -> Form:
    return paired(same("u16", 2, operator.add), type_)


@row("(add|sub).sat.s32")
def _add_saturating(op: str) -> Form:
    return same("s32", 2, lambda a, b: _saturated(getattr(operator, op)(value_of(a, "s32"), value_of(b, "s32"))))


def _product(a: Words, b: Words, type_: str, part: str) -> Words:
    if part == "lo":
        return a * b
    x, y = value_of(a, type_), value_of(b, type_)
    if TYPE_BITS[type_] == 64:
        x, y = x.astype(object), y.astype(object)
    return words_of(x * y >> TYPE_BITS[type_] if part == "hi" else x * y)


@row(f"(mul|mad).(lo|hi|wide).({INTEGER})")
def _multiply(op: str, part: str, type_: str) -> Form | None:
    result = f"{type_[0]}{2 * TYPE_BITS[type_]}" if part == "wide" else type_
    if result not in TYPE_BITS:
        return None
    sources = (type_, type_, result) if op == "mad" else (type_, type_)
    return Form((result,), sources, lambda options, a, b, c=0: _product(a, b, type_, part) + c)


@row("mad.hi.sat.s32")
def _multiply_saturating() -> Form:
    return same("s32", 3, lambda a, b, c: _saturated(value_of(_product(a, b, "s32", "hi"), "s32") + value_of(c, "s32")))


@row("(add|sub|mad)(c)?(?:.(lo|hi))?(.cc)?.([us](?:32|64))")
def _extended(op: str, carries_in: str, part: str, carries_out: str, type_: str) -> Form | None:
    """Hardware subtracts by adding the complement, so after `sub.cc` the flag says that there was no borrow."""
    mask = MASKS[type_]

    def compute(options: Options, *sources: Words) -> Words | tuple[Words, Words]:
        a, b = sources[:2]
        if op == "mad":
            a, b = _product(a, b, type_, part) & mask, sources[2]
        b = b ^ mask if op == "sub" else b
        carry = sources[-1] if carries_in else np.uint64(op == "sub")
        total = a + b + carry & mask
        return (total, (total < a) | (total == a) & (carry != 0)) if carries_out else total

    sources = (type_,) * (3 if op == "mad" else 2) + ((CARRY,) if carries_in else ())
    return Form((type_, CARRY) if carries_out else (type_,), sources, compute) if bool(part) == (op == "mad") else None


@row("(mul|mad)24.(lo|hi).([us]32)")
def _multiply_24(op: str, part: str, type_: str) -> Form:
    def compute(a: Words, b: Words, c: Words | int = 0) -> Words:
        x, y = (value_of(word << 8 & 0xFFFFFFFF, type_) >> 8 for word in (a, b))
        return words_of(x * y >> (16 if part == "hi" else 0)) + c

    return same(type_, 3 if op == "mad" else 2, compute)


@row(f"sad.({INTEGER})")
def _absolute_difference(type_: str) -> Form:
    return same(type_, 3, lambda a, b, c: c + np.where(value_of(a, type_) < value_of(b, type_), b - a, a - b))


@row(f"(div|rem).({INTEGER})")
def _divide(op: str, type_: str) -> Form:
    def compute(options: Options, a: Words, b: Words) -> Words:
        x, y = value_of(a, type_), value_of(b, type_)
        quotient, remainder = np.divmod(words_of(abs(x)), np.maximum(words_of(abs(y)), 1))
        magnitude, negative = (quotient, (x < 0) != (y < 0)) if op == "div" else (remainder, x < 0)
        unspecified = (b == 0) | (a == 1 << TYPE_BITS[type_] - 1) & (y == -1)
        return np.where(unspecified, np.uint64(options.junk), np.where(negative, -magnitude, magnitude))

    return Form((type_,), (type_, type_), compute)


@row("(abs|neg).(s(?:16|32|64))")
def _sign(op: str, type_: str) -> Form:
    return same(type_, 1, lambda a: getattr(operator, op)(value_of(a, type_)))


@row(f"(min|max)(.relu)?.({INTEGER})(x2)?")
def _extreme(op: str, relu: str, type_: str, twice: str) -> Form:
    def compute(a: Words, b: Words) -> Words:
        chosen: Words = (np.minimum if op == "min" else np.maximum)(value_of(a, type_), value_of(b, type_))
        return np.maximum(chosen, 0) if relu else chosen

    return paired(same(type_, 2, compute), "b32") if twice else same(type_, 2, compute)


def _bit_length(a: Words) -> Words:
    for shift in (1, 2, 4, 8, 16, 32):
        a = a | a >> shift
    return np.bitwise_count(a).astype(np.int64)


@row("(popc|clz).(b32|b64)")
def _count(op: str, type_: str) -> Form:
    bits = TYPE_BITS[type_]
    return Form(("u32",), (type_,), lambda options, a: np.bitwise_count(a) if op == "popc" else bits - _bit_length(a))


@row("bfind(.shiftamt)?.([us](?:32|64))")
def _find(as_shift: str, type_: str) -> Form:
    def compute(options: Options, a: Words) -> Words:
        length = _bit_length(np.where(value_of(a, type_) < 0, a ^ MASKS[type_], a))
        return np.where(length == 0, -1, TYPE_BITS[type_] - length if as_shift else length - 1)

    return Form(("u32",), (type_,), compute)


@row("brev.(b32|b64)")
def _reverse(type_: str) -> Form:
    def compute(a: Words) -> Words:
        mirrored = np.packbits(np.unpackbits(np.ascontiguousarray(a).view(np.uint8)), bitorder="little")
        return mirrored.view(np.uint64).byteswap() >> 64 - TYPE_BITS[type_]

    return same(type_, 1, compute)


def _low_bits(count: Words) -> Words:
    return (_ONE << count) - _ONE


def _field_operand(words: Words, type_: str) -> Words:
    """The ISA uses 8 bits of a position or a length. At 64 bits, hardware uses all 32."""
    return words if TYPE_BITS[type_] == 64 else words & 0xFF


@row("bfe.([us](?:32|64))")
def _extract(type_: str) -> Form:
    def compute(options: Options, a: Words, b: Words, c: Words) -> Words:
        start, length = _field_operand(b, type_), _field_operand(c, type_)
        moved = words_of(value_of(a, type_) >> np.minimum(start, 64).astype(value_of(a, type_).dtype))
        negative = (length != 0) & (moved >> np.minimum(length - _ONE, 63) & 1 != 0) & (type_[0] == "s")
        return np.where(negative, moved | ~_low_bits(length), moved & _low_bits(length))

    return Form((type_,), (type_, "u32", "u32"), compute)


@row("bfi.(b32|b64)")
def _insert(type_: str) -> Form:
    def compute(options: Options, a: Words, b: Words, c: Words, d: Words) -> Words:
        start = _field_operand(c, type_)
        field = _low_bits(_field_operand(d, type_)) << start
        return b & ~field | a << start & field

    return Form((type_,), (type_, type_, "u32", "u32"), compute)


def _amount(words: Words, mode: str) -> Words:
    return np.minimum(words, 32) if mode == "clamp" else words & 31


@row("szext.(clamp|wrap).([us]32)")
def _extend(mode: str, type_: str) -> Form:
    def compute(a: Words, b: Words) -> Words:
        kept = _low_bits(_amount(b, mode))
        return np.where((a & kept & ~(kept >> 1) != 0) & (type_ == "s32"), a | ~kept, a & kept)

    return same(type_, 2, compute)


@row("fns.b32")
def _find_nth() -> Form:
    def compute(options: Options, mask: Words, base: Words, offset: Words) -> Words:
        steps, count = np.arange(32)[:, None], value_of(offset, "s32")
        positions = (base & 31).view(np.int64) + steps * np.sign(count)
        is_set = (positions >= 0) & (positions < 32) & (mask.view(np.int64) >> positions % 32 & 1 != 0)
        is_wanted = is_set & (is_set.cumsum(axis=0) == np.maximum(abs(count), 1))
        found = np.where(is_wanted.any(axis=0), (positions * is_wanted).sum(axis=0), -1)
        return options.perturbed(words_of(found), (base > 31) | (offset == 1 << 31), MASKS["b32"])

    return Form(("b32",), ("b32", "u32", "s32"), compute)


@row("cvt.pack.sat.([us])(2|4|8|16).s32(.b32)?")
def _pack(sign: str, size: str, has_rest: str) -> Form | None:
    bits = int(size)
    low = -(1 << bits - 1) if sign == "s" else 0

    def compute(options: Options, a: Words, b: Words, rest: Words | int = 0) -> Words:
        x, y = (words_of(np.clip(value_of(one, "s32"), low, low + (1 << bits) - 1)) % (1 << bits) for one in (a, b))
        packed: Words = (rest << bits | x) << bits | y
        return packed

    sources = ("s32", "s32", "b32") if has_rest else ("s32", "s32")
    return Form(("u32",), sources, compute) if bool(has_rest) == (bits < 16) else None


@row("bmsk.(clamp|wrap).b32")
def _mask(mode: str) -> Form:
    return same("b32", 2, lambda a, b: _low_bits(_amount(b, mode)) << _amount(a, mode))


@row("dp(4a|2a.lo|2a.hi).([us])32.([us])32")
def _dot(kind: str, a_sign: str, b_sign: str) -> Form:
    size, skipped = 8 if kind == "4a" else 16, 16 if kind.endswith("hi") else 0

    def compute(a: Words, b: Words, total: Words) -> Words:
        for index in range(32 // size):
            x = value_of(a >> index * size & (1 << size) - 1, f"{a_sign}{size}")
            total = total + words_of(x) * words_of(value_of(b >> skipped + index * 8 & 0xFF, f"{b_sign}8"))
        return total

    return same("b32", 3, compute)


@row("(and|or|xor).(pred|b16|b32|b64)")
def _logic(op: str, type_: str) -> Form:
    return same(type_, 2, _BITWISE[op])


@row("(c?not).(pred|b16|b32|b64)")
def _not(op: str, type_: str) -> Form:
    return same(type_, 1, operator.invert if op == "not" else lambda a: a == 0)


@row("lop3.b32")
def _truth_table() -> Form:
    def compute(a: Words, b: Words, c: Words, table: Words) -> Words:
        result = np.zeros_like(a)
        for index in range(8):
            term = (a if index & 4 else ~a) & (b if index & 2 else ~b) & (c if index & 1 else ~c)
            result |= term * (table >> index & 1)
        return result

    return same("b32", 4, compute)


@row("shf.([lr]).(clamp|wrap).b32")
def _funnel(direction: str, mode: str) -> Form:
    def compute(low: Words, high: Words, count: Words) -> Words:
        both = high << 32 | low
        answer: Words = both << _amount(count, mode) >> 32 if direction == "l" else both >> _amount(count, mode)
        return answer

    return same("b32", 3, compute)


@row("(shl|shr).([bus](?:16|32|64))")
def _shift(op: str, type_: str) -> Form:
    def compute(options: Options, a: Words, count: Words) -> Words:
        if op == "shl":
            return a << count
        return value_of(a, type_) >> count.view(np.int64) if type_[0] == "s" else a >> count

    return Form((type_,), (type_, "u32"), compute)


# The source byte for the result's byte `at`, given the two low bits of the selector.
_BYTE_MODES = {
    "f4e": lambda at, selector: selector + at,
    "b4e": lambda at, selector: selector + (8 - at) & 7,
    "rc8": lambda at, selector: selector,
    "ecl": lambda at, selector: np.maximum(selector, at),
    "ecr": lambda at, selector: np.minimum(selector, at),
    "rc16": lambda at, selector: (selector & 1) * 2 + at % 2,
}


@row("prmt.b32(?:.(f4e|b4e|rc8|ecl|ecr|rc16))?")
def _permute(mode: str) -> Form:
    def compute(a: Words, b: Words, c: Words) -> Words:
        selectors = _BYTE_MODES[mode](_POSITIONS, c & 3) if mode else c >> 4 * _POSITIONS
        bytes_ = (b << 32 | a) >> (selectors & 7) * 8 & 0xFF
        joined: Words = np.bitwise_or.reduce(np.where(selectors & 8, (bytes_ >> 7) * 0xFF, bytes_) << 8 * _POSITIONS)
        return joined

    return same("b32", 3, compute)
