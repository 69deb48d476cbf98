"""The inputs and the constants of snippets."""

from __future__ import annotations

import random
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache

import numpy as np

from generators.dice import Dice
from generators.numbers import Rows, number, real
from oracles.inputs.numbers import boundaries
from warpsmith.ir.model import Composite, Constant, Value
from warpsmith.ir.types import FloatType, Type, VectorType, length, scalar, width

_CORNERS = 8  # The first two inputs meet in every pair of so many values.
_EQUAL_SHARE, _NEAR_SHARE = 0.1, 0.1  # Of the other lanes, where a later input is the first, or one away from it.


class Role(Enum):
    """What an operand is for, which limits its values."""

    ANY = auto()
    AMOUNT = auto()  # Of a shift.
    DIVISOR = auto()  # Neither 0 nor -1.
    CONDITION = auto()
    ARM = auto()  # Of a select on the running value.


# From the width and a place k in it. A snippet has one k, so that its masks fit its shifts.
_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "0": lambda bits, k: 0,
    "1": lambda bits, k: 1,
    "-1": lambda bits, k: -1,
    "least": lambda bits, k: 1 << bits - 1,
    "greatest": lambda bits, k: (1 << bits - 1) - 1,
    "k": lambda bits, k: k,
    "width": lambda bits, k: bits - k % 2,
    "2^k": lambda bits, k: 1 << k,
    "2^k+1": lambda bits, k: (1 << k) + 1,
    "low k bits": lambda bits, k: (1 << k) - 1,
    "-2^k": lambda bits, k: -(1 << k),
    "all but the high k bits": lambda bits, k: (1 << bits - k) - 1,
    "high k bits": lambda bits, k: -(1 << bits - k),
    "byte at k": lambda bits, k: 0xFF << k,
}
_AMOUNTS: list[Callable[[int, int], int]] = [
    *[lambda bits, k: k] * 3,
    lambda bits, k: bits - k,
    lambda bits, k: bits - 1,
    lambda bits, k: 1,
]
_REALS = (0.0, 1.0, -1.0, -0.0, 2.0, -2.0, 0.5, 3.0, 0.1, 256.0, np.inf, -np.inf, np.nan, -0.5)
CLASSES = len(_INTEGERS) + 2  # The last two are for any constant.
IDENTITIES = 3  # The first classes, which most laws are about.


def place_in(dice: Dice, bits: int) -> int:
    """Mostly where a byte, a half or the sign begins."""
    places = [k for k in (8, 16, bits // 2, 24, 32, 1, 2, 4, bits - 1, bits - 8) if 0 < k < bits]
    return dice.choice(places) if places and not dice.chance(0.25) else dice.below(bits)


def _constant(dice: Dice, type_: Type, role: Role, kind: int, k: int) -> int:
    bits = width(type_)
    k = k if k < bits else k % bits
    if role is Role.AMOUNT:
        return (_AMOUNTS[kind % len(_AMOUNTS)](bits, k) if kind < 2 * len(_AMOUNTS) else dice.below(bits)) % bits
    if kind >= len(_INTEGERS):
        value = dice.choice(boundaries(type_)) if kind % 2 else dice.bits(bits)
    else:
        value = list(_INTEGERS.values())[kind](bits, k)
    return _as_divisor(value, bits) if role is Role.DIVISOR else value


def constant(dice: Dice, type_: Type, role: Role, kind: int, k: int) -> Value:
    """One of a class. A vector mostly has the same in every element."""
    element = scalar(type_)
    if isinstance(type_, VectorType):
        kinds = [dice.below(CLASSES) for _ in range(type_.count)] if dice.chance(0.25) else [kind]
        parts = [constant(dice, element, role, one, k) for one in kinds]
        return Composite(type_, tuple(parts * (type_.count // len(parts))))
    if not isinstance(element, FloatType):
        return number(type_, _constant(dice, type_, role, kind, k))
    return real(type_, _REALS[kind]) if kind < len(_REALS) else Constant(type_, dice.choice(boundaries(type_)))


def _as_divisor(value: int, bits: int) -> int:
    return value if (value + 1) % (1 << bits) > 1 else 3


def _corners(type_: Type) -> tuple[int, ...]:
    bits = width(type_)
    if isinstance(type_, FloatType):
        sizes = 0, type_.bias << type_.fraction, type_.infinity
        return (*sizes, *(size | type_.sign for size in sizes), type_.infinity | type_.quiet, 1)
    return 0, 1, -1, 2, 1 << bits - 1, (1 << bits - 1) - 1, (1 << bits - 1) + 1, -2


def _any(source: random.Random, type_: Type) -> int:
    bits = width(type_)
    if source.random() < 0.4:
        return source.choice(boundaries(type_))
    if not isinstance(type_, FloatType):
        return source.getrandbits(source.choice((bits, bits, source.randint(1, bits)))) * source.choice((1, -1))
    exponent = type_.bias + source.randint(-3, 9)
    return source.getrandbits(1) * type_.sign | exponent << type_.fraction | source.getrandbits(type_.fraction)


def _column(type_: Type, role: Role, slot: int, lanes: int, seed: int) -> list[int]:
    """Slot 0 has the corners and then every boundary."""
    source, bits, corners = random.Random(f"{type_} {role} {slot} {seed}"), width(type_), _corners(type_)
    if role is Role.AMOUNT:
        return [
            source.choice((0, 1, bits - 1)) % bits if lane % 4 == 0 else source.randrange(bits) for lane in range(lanes)
        ]
    if slot == 0:
        values = [*corners * _CORNERS, *dict.fromkeys(boundaries(type_))][:lanes]
        values += [_any(source, type_) for _ in range(lanes - len(values))]
    else:
        values = [corners[lane // _CORNERS] if slot == 1 else source.choice(corners) for lane in range(_CORNERS**2)]
        for first in _column(type_, Role.ANY, 0, lanes, seed)[len(values) :]:
            draw, step = source.random(), 0 if isinstance(type_, FloatType) else source.choice((1, -1))
            is_close = draw < _EQUAL_SHARE + _NEAR_SHARE
            close = first + step if draw > _EQUAL_SHARE else first
            values.append(close if is_close else _any(source, type_))
    return [_as_divisor(value, bits) if role is Role.DIVISOR else value for value in values[:lanes]]


@lru_cache(1024)
def inputs(type_: Type, role: Role, slot: int, lanes: int, seed: int) -> Rows:
    """Each element of a vector has the same values, in other lanes."""
    bits, column = width(type_), _column(scalar(type_), role, slot, lanes, seed)
    size, count = (bits * length(type_) + 7) // 8, length(type_)
    rows = (
        sum(column[(lane + 37 * at) % lanes] % (1 << bits) << bits * at for at in range(count)) for lane in range(lanes)
    )
    return np.frombuffer(b"".join(row.to_bytes(size, "little") for row in rows), np.uint8).reshape(lanes, size)
