"""Vector instructions on integers and bits."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

import numpy as np

from oracles.amdgpu.forms import MASK, Form, row, same
from oracles.amdgpu.wave import WORD
from oracles.emulation.ieee import Words

Compute = Callable[..., Words]
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)])


def extended(bits: Words, width: int | Words) -> Words:
    """The low bits as a signed number."""
    return bits << 64 - width >> 64 - width


def _unsigned(bits: Words) -> Words:
    return bits.view(np.uint64)


def _fields(bits: Words, width: int, sign: str = "u") -> list[Words]:
    parts = [bits >> start & (1 << width) - 1 for start in range(0, 32, width)]
    return [extended(part, width) for part in parts] if sign == "i" else parts


def _joined(parts: list[Words], width: int) -> Words:
    return reduce(operator.or_, [(part & (1 << width) - 1) << at * width for at, part in enumerate(parts)])


def _length(bits: Words) -> Words:
    return np.frexp(bits)[1].astype(np.int64)


def _leading_zeros(bits: Words) -> Words:
    return np.where(bits, 32 - _length(bits), -1)


def _count(bits: Words) -> Words:
    return np.bitwise_count(bits).astype(np.int64)


def _lanes_below(bits: Words, first: int) -> Words:
    return _count(bits & (1 << np.clip(np.arange(len(bits)) - first, 0, 32)) - 1)


def _permuted(high: Words, low: Words, selectors: Words) -> Words:
    data = _fields(low, 8) + _fields(high, 8)
    choices = np.array([*data, *[(byte >> 7) * 0xFF for byte in data[1::2]], low & 0, low & 0 | 0xFF])
    return _joined([choices[np.minimum(one, 13), np.arange(len(low))] for one in _fields(selectors, 8)], 8)


def _distances(a: Words, b: Words, width: int) -> list[Words]:
    return [abs(x - y) for x, y in zip(_fields(a, width), _fields(b, width), strict=True)]


def _masked_distance(a: Words, b: Words, c: Words) -> Words:
    return sum((one * (byte != 0) for one, byte in zip(_distances(a, b, 8), _fields(b, 8), strict=True)), c)


def _averaged(first: Words, second: Words, rounding: Words) -> Words:
    parts = zip(*[_fields(one, 8) for one in (first, second, rounding)], strict=True)
    return _joined([a + b + (c & 1) >> 1 for a, b, c in parts], 8)


_ON_WORDS: dict[str, Compute] = {
    "bfrev_b32": lambda a: _joined([_REVERSED_BYTES[byte] for byte in reversed(_fields(a, 8))], 8),
    "ffbh_u32": _leading_zeros,
    "ffbh_i32": lambda a: _leading_zeros(np.where(a >> 31, a ^ WORD, a)),
    "ffbl_b32": lambda a: _length(a & -a) - 1,
    "xnor_b32": lambda a, b: ~(a ^ b),
    "bcnt_u32_b32": lambda a, b: _count(a) + b,
    "mbcnt_lo_u32_b32": lambda a, b: _lanes_below(a, 0) + b,
    "mbcnt_hi_u32_b32": lambda a, b: _lanes_below(a, 32) + b,
    "bfm_b32": lambda length, start: (1 << (length & 31)) - 1 << (start & 31),
    "bfi_b32": lambda mask, a, b: mask & a | ~mask & b,
    "bfe_u32": lambda a, start, length: a >> (start & 31) & (1 << (length & 31)) - 1,
    "bfe_i32": lambda a, start, length: np.where(
        length & 31, extended(extended(a, 32) >> (start & 31), length & 31), 0
    ),
    "alignbit_b32": lambda high, low, count: (high << 32 | low) >> (count & 31),
    "alignbyte_b32": lambda high, low, count: (high << 32 | low) >> 8 * (count & 3),
    "perm_b32": _permuted,
    "or3_b32": lambda a, b, c: a | b | c,
    "xor3_b32": lambda a, b, c: a ^ b ^ c,
    "and_or_b32": lambda a, b, c: a & b | c,
    "lshl_or_b32": lambda a, count, c: a << (count & 31) | c,
    "add3_u32": lambda a, b, c: a + b + c,
    "xad_u32": lambda a, b, c: (a ^ b) + c,
    "lshl_add_u32": lambda a, count, c: (a << (count & 31)) + c,
    "add_lshl_u32": lambda a, b, count: a + b << (count & 31),
    "sad_u32": lambda a, b, c: abs(a - b) + c,
    "sad_u16": lambda a, b, c: sum(_distances(a, b, 16), c),
    "sad_u8": lambda a, b, c: sum(_distances(a, b, 8), c),
    "sad_hi_u8": lambda a, b, c: sum((one << 16 for one in _distances(a, b, 8)), c),
    "msad_u8": _masked_distance,
    "lerp_u8": _averaged,
}


@row(rf"v_({'|'.join(_ON_WORDS)})")
def _on_words(name: str) -> Form:
    return same("u32", _ON_WORDS[name].__code__.co_argcount, _ON_WORDS[name])


@row(r"v_(?:mov|accvgpr_(?:read|write|mov))_(b16|b32|b64)")
def _move(type_: str) -> Form:
    return same(type_, 1, lambda a: a)


@row(r"v_cndmask_(b16|b32)")
def _select(type_: str) -> Form:
    return Form(type_, (type_, type_, MASK), lambda a, b, flags: np.where(flags, b, a))


@row(r"v_(and|or|xor|not)_b(16|32)")
def _logic(name: str, width: str) -> Form:
    return (
        same(f"u{width}", 1, operator.invert) if name == "not" else same(f"u{width}", 2, getattr(np, f"bitwise_{name}"))
    )


@row(r"v_bitop3_b(16|32)")
def _truth_table(width: str) -> Form:
    def compute(a: Words, b: Words, c: Words, bitop3: int) -> Words:
        rows = [at for at in range(8) if bitop3 >> at & 1]
        terms = [(a if at & 4 else ~a) & (b if at & 2 else ~b) & (c if at & 1 else ~c) for at in rows]
        return reduce(operator.or_, terms, a & 0)

    return same(f"u{width}", 3, compute)._replace(options=("bitop3",))


@row(r"v_(lshlrev_b|lshrrev_b|ashrrev_i)(16|32|64)")
def _shift(name: str, width: str) -> Form:
    type_, mask = name[-1].replace("b", "u") + width, int(width) - 1
    sources = "u16" if width == "16" else "u32", type_
    if name == "lshlrev_b":
        return Form(type_, sources, lambda count, a: a << (count & mask))
    if type_ == "u64":
        return Form(type_, sources, lambda count, a: (_unsigned(a) >> _unsigned(count & mask)).view(np.int64))
    return Form(type_, sources, lambda count, a: a >> (count & mask))


@row(r"v_lshl_add_u64")
def _shift_and_add() -> Form:
    return Form("u64", ("u64", "u32", "u64"), lambda a, count, c: (a << np.where(count & 7 > 4, 0, count & 7)) + c)


_SUMS: dict[str, Compute] = {
    "add": lambda a, b, carry=0: a + b + carry,
    "sub": lambda a, b, borrow=0: a - b - borrow,
    "subrev": lambda a, b, borrow=0: b - a - borrow,
}


@row(r"v_(add|sub|subrev)_([iu](?:16|32))")
def _add(name: str, type_: str) -> Form:
    return same(type_, 2, _SUMS[name])


@row(r"v_(add|sub)([cb]?)(rev|)_co_u32")
def _add_with_carry(name: str, carries: str, reverse: str) -> Form:
    def compute(*operands: Words) -> tuple[Words, Words]:
        total = _SUMS[name + reverse](*operands)
        return total, total >> 32 != 0

    return Form("u32", ("u32", "u32", MASK) if carries else ("u32", "u32"), compute, has_carry=True)


@row(r"v_mul_lo_(u16|u32)")
def _multiply_low(type_: str) -> Form:
    return same(type_, 2, operator.mul)


@row(r"v_mul(_hi|)_([iu]32)(?:_([iu]24))?")
def _multiply(high: str, type_: str, narrow: str) -> Form:
    return Form(type_, (narrow or type_,) * 2, (lambda a, b: a * b >> 32) if high else operator.mul)


@row(r"v_mad(?:_legacy)?_([iu](?:16|32))(?:_([iu](?:16|24)))?")
def _multiply_and_add(type_: str, narrow: str) -> Form:
    return Form(type_, (narrow or type_, narrow or type_, type_), lambda a, b, c: a * b + c)


@row(r"v_mad_([iu])64_[iu]32")
def _multiply_wide(sign: str) -> Form:
    def compute(a: Words, b: Words, c: Words) -> tuple[Words, Words]:
        """With the 65th bit of the sum."""
        product = a * b
        total = product + c
        carry = _unsigned(total) < _unsigned(c)
        return total, carry ^ (product ^ c < 0) if sign == "i" else carry

    return Form(f"{sign}64", (f"{sign}32", f"{sign}32", f"{sign}64"), compute, has_carry=True)


_EXTREMES: dict[str, Compute] = {
    "min": np.minimum,
    "max": np.maximum,
    "min3": lambda a, b, c: np.minimum(np.minimum(a, b), c),
    "max3": lambda a, b, c: np.maximum(np.maximum(a, b), c),
    "minmax": lambda a, b, c: np.maximum(np.minimum(a, b), c),
    "maxmin": lambda a, b, c: np.minimum(np.maximum(a, b), c),
    "med3": lambda a, b, c: np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)),
}


@row(rf"v_({'|'.join(_EXTREMES)})_([iu](?:16|32))")
def _extreme(name: str, type_: str) -> Form:
    return same(type_, 2 if name in ("min", "max") else 3, _EXTREMES[name])


def limits_of(type_: str) -> tuple[int, int]:
    width = int(type_[1:])
    return (-1 << width - 1, (1 << width - 1) - 1) if type_[0] == "i" else (0, (1 << width) - 1)


@row(r"v_cvt_pk_([iu]16)_([iu]32)")
def _narrow_two(result: str, source: str) -> Form:
    return Form("u32", (source, source), lambda *both: _joined([one.clip(*limits_of(result)) for one in both], 16))


@row(r"v_sat_pk_u8_i16")
def _saturate_two() -> Form:
    return Form("u16", ("u32",), lambda a: _joined([half.clip(0, 0xFF) for half in _fields(a, 16, "i")], 8))


@row(r"v_ashr_pk_([iu]8)_i32")
def _shift_two(result: str) -> Form:
    def compute(a: Words, b: Words, count: Words) -> Words:
        return _joined([(one >> (count & 31)).clip(*limits_of(result)) for one in (a, b)], 8)

    return Form("u16", ("i32", "i32", "u32"), compute)


@row(r"v_dot[248](c?)_([iu]32)_([iu])(4|8|16)")
def _dot(accumulates: str, type_: str, sign: str, width: str) -> Form:
    def compute(a: Words, b: Words, c: Words) -> Words:
        return sum(map(operator.mul, _fields(a, int(width), sign), _fields(b, int(width), sign)), c)

    return Form(type_, ("u32", "u32", type_), compute, accumulates=bool(accumulates))


@row(r"v_dot[48]_i32_iu(4|8)")
def _dot_of_either_sign(width: str) -> Form:
    def compute(a: Words, b: Words, c: Words, neg_lo: list[int]) -> Words:
        """Here the modifier says which sources are signed."""
        first, second = (
            _fields(one, int(width), "ui"[is_signed]) for one, is_signed in zip((a, b), neg_lo, strict=True)
        )
        return sum(map(operator.mul, first, second), c)

    return Form("i32", ("u32", "u32", "i32"), compute, options=("neg_lo",))


@row(r"v_cmpx?_(f|lt|eq|le|gt|ne|ge|t)_([iu](?:16|32|64))")
def _compare(relation: str, type_: str) -> Form:
    if relation in ("f", "t"):
        return Form(MASK, (type_, type_), lambda a, b: np.full(len(a), relation == "t"))
    holds = getattr(operator, relation)
    return Form(MASK, (type_, type_), (lambda a, b: holds(_unsigned(a), _unsigned(b))) if type_ == "u64" else holds)
