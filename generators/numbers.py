"""Constants and input bytes, rich in the values at which arithmetic changes character."""

from __future__ import annotations

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from generators.dice import Dice
from oracles.inputs.numbers import boundaries
from oracles.reference import softfloat
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Composite, Constant, Expression, Filler, Instruction, Value
from warpsmith.ir.types import (
    FloatType,
    IntType,
    PointerType,
    Type,
    VectorType,
    is_aggregate,
    length,
    members,
    scalar,
    width,
)

Rows = NDArray[np.uint8]  # One row of bytes for each thread.
UNWRITTEN = 0x5C  # Fills the output, so that a missing or stray store of zero shows.
_STYLES = 512


@lru_cache(4096)
def number(type_: Type, value: int) -> Value:
    """An integer constant, in every element if the type is a vector."""
    if isinstance(type_, VectorType):
        return Composite(type_, (number(type_.element, value),) * type_.count)
    return Constant(type_, value % (1 << width(type_)))


def real(type_: Type, value: float) -> Value:
    """A float constant, in every element if the type is a vector."""
    if isinstance(type_, VectorType):
        return Composite(type_, (real(type_.element, value),) * type_.count)
    assert isinstance(type_, FloatType)
    return Constant(type_, int(softfloat.to_bits(np.array([value]), type_)[0]))


def expression(op: str, type_: Type, *operands: Value, subject: Type | None = None) -> Value:
    """A constant expression."""
    return Expression(type_, Instruction(op, type_, operands, subject=subject))


def constant(dice: Dice, type_: Type, below: int = 0) -> Value:
    """A constant; for integers, less than `below` if that is given."""
    if isinstance(type_, PointerType):
        return Constant(type_, 0)
    if isinstance(type_, IntType | FloatType):
        if below:
            return number(type_, dice.below(min(below, 1 << type_.bits)))
        if not dice.chance(0.2):
            return Constant(type_, dice.choice(boundaries(type_)))
        if isinstance(type_, IntType) and dice.chance(0.5):  # A run of ones, as masks have.
            return number(type_, (2 << dice.below(type_.bits)) - 1 << dice.below(type_.bits))
        return Constant(type_, dice.bits(type_.bits))
    if not members(type_) or (not below and dice.chance(0.08)):
        return Filler(type_, "zeroinitializer")
    if isinstance(type_, VectorType) and not dice.chance(0.6):
        return Composite(type_, (constant(dice, type_.element, below),) * type_.count)
    return Composite(type_, tuple(constant(dice, inner, below) for inner in members(type_)))


def noise(key: bytes, rows: int, size: int) -> Rows:
    return np.frombuffer(hashlib.shake_128(key).digest(rows * size), np.uint8).reshape(rows, size)


@lru_cache(512)  # A kernel is often built again, without a few of its records.
def inputs(key: bytes, type_: Type, layout: Layout, rows: int, below: int = 0) -> Rows:
    """`rows` different values of a type, as memory holds them. Padding is random: a union may use it."""
    if not is_aggregate(type_):
        return _leaf(key, type_, rows, below)
    data = noise(key, rows, layout.size(type_)).copy()
    groups: dict[Type, list[int]] = {}
    for offset, leaf in layout.leaves(type_):
        groups.setdefault(leaf, []).append(offset)
    for leaf, offsets in groups.items():
        where = np.array(offsets)[:, None] + np.arange(layout.store_size(leaf))
        data[:, where.ravel()] = _leaf(key + leaf.text.encode(), leaf, rows * len(offsets), below).reshape(rows, -1)
    return data


def tame_inputs(key: bytes, type_: Type, rows: int, below: int = 0) -> Rows:
    """Small multiples of a quarter, on which even a Vulkan driver's arithmetic is exact."""
    element = scalar(type_)
    assert isinstance(element, FloatType)
    quarters = noise(key, rows, length(type_)).astype(np.float64) % 64
    reals = quarters / 4 % below if below else quarters / 4 - 6
    return softfloat.to_bits(reals, element).astype(f"u{element.bits // 8}").view(np.uint8)


def _leaf(key: bytes, type_: Type, rows: int, below: int) -> Rows:
    if not isinstance(type_, VectorType):
        return _scalars(key, type_, rows, below)
    elements, bits = _scalars(key, type_.element, rows * type_.count, below), width(type_)
    if bits % 8:
        spread = np.unpackbits(elements, axis=1, count=bits, bitorder="little")
        return np.packbits(spread.reshape(rows, -1), axis=1, bitorder="little")
    return elements.reshape(rows, -1)


def _table(type_: Type, below: int) -> Rows:
    values: list[int] | tuple[int, ...] = boundaries(type_)
    if below and isinstance(type_, FloatType):
        reals = [0.0, 1.0, -0.5, below - 1.0, below / 2, *np.linspace(0, float(below), 23, endpoint=False)]
        values = softfloat.to_bits(np.array(reals), type_).tolist()
    elif below:
        values = [0, below - 1, *[index * below // min(below, 254) for index in range(min(below, 254))]]
    size = (width(type_) + 7) // 8
    data = b"".join((value % (1 << width(type_))).to_bytes(size, "little") for value in values)
    return np.frombuffer(data, np.uint8).reshape(-1, size)


@lru_cache(1024)
def _styles(type_: Type, below: int) -> tuple[Rows, Rows]:
    """Each row is a way to make a value: some fixed bits, and a mask of those that are random."""
    table, bits = _table(type_, below), width(type_)
    fixed = table[np.arange(_STYLES) % len(table)]
    free = np.zeros_like(fixed)
    if below:
        return fixed, free
    fixed[_STYLES // 2 :], free[_STYLES // 2 :] = 0, 0xFF
    if isinstance(type_, FloatType):  # Mostly near 1, so that sums round and cancel.
        fixed[: _STYLES // 16] = table[np.resize([0, len(table) // 2 - 1], _STYLES // 16)]  # Zeros, of both signs.
        near = slice(_STYLES * 5 // 8, None)
        fixed[near, -1] = 0x40
        free[near, -1] = 0x80 | (0x0F if bits == 16 and type_.fraction > 7 else 0x01 if bits < 64 else 0)
        if bits >= 64:
            free[near, -2] = 0x3F if bits == 64 else 0x03
    else:
        free[_STYLES * 7 // 8 :, 1:] = 0
        free[:, -1] &= 0xFF >> -bits % 8
    return fixed, free


def _scalars(key: bytes, type_: Type, rows: int, below: int) -> Rows:
    fixed, free = _styles(type_, below)
    random_bytes = 0 if below else fixed.shape[1]  # Of each value, beside the two that choose its style.
    raw = hashlib.shake_128(key).digest(rows * (2 + random_bytes))
    styles = np.frombuffer(raw, "<u2", rows) % _STYLES
    values: Rows = fixed.take(styles, axis=0)
    if not below:
        values |= free.take(styles, axis=0) & np.frombuffer(raw, np.uint8, offset=2 * rows).reshape(rows, -1)
    return values
