"""Spells values for people: as the IR would, with the other readings that help."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from oracles.values import Place, Scalar, Typed, paths_in
from warpsmith.case import Case, Launch
from warpsmith.ir.literals import spell_name
from warpsmith.ir.types import (
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    members,
    width,
)
from warpsmith.shapes import AXES, coordinate
from warpsmith.typed import shortest_decimal

_MOST_SCALARS = 16
_MOST_DECIMAL_BITS = 64
_SMALL = 255  # Up to here, the bits of a number are plain from its digits.


def _hex(value: Scalar) -> str:
    return f"0x{value.bits:0{-(-width(value.type) // 4)}x}"


def _with_open_bits(value: Scalar) -> str:
    """A `?` is a digit that may be anything. It is in hex if no such digit hides a bit that is known."""
    size = width(value.type)
    if value.unknown == (1 << size) - 1:
        return "undef"
    nibbles = [(value.bits >> at & 15, value.unknown >> at & 15) for at in reversed(range(0, size, 4))]
    if all(unknown in (0, 15) for _, unknown in nibbles):
        return "0x" + "".join("?" if unknown else f"{bits:x}" for bits, unknown in nibbles)
    return "0b" + "".join("?" if value.unknown >> at & 1 else str(value.bits >> at & 1) for at in reversed(range(size)))


def spell_thread(number: int, launch: Launch) -> str:
    """By its number in the whole launch; and where there are several axes, by its coordinates."""
    if launch.is_flat:
        return f"thread {number}"
    places = zip(divmod(number, launch.block), (launch.grid_shape, launch.block_shape), strict=True)
    block, thread = (tuple(coordinate(index, shape, axis) for axis in range(len(AXES))) for index, shape in places)
    return f"thread {thread} of block {block}"


def spell_place(place: Place, case: Case) -> str:
    name = f"%{spell_name(case.parameters[place.object].name)}" if isinstance(place.object, int) else place.object
    return f"{name} {'-' if place.offset < 0 else '+'} {abs(place.offset)}" if place.offset else name


def spell_scalar(value: Scalar, case: Case | None = None, is_brief: bool = False) -> str:
    """Without its type. Unless it is brief, another reading follows in brackets where that helps."""
    type_, bits = value.type, value.bits
    if value.is_poison:
        return "poison"
    if value.place:
        return spell_place(value.place, case) if case else "an address"
    if value.spread and isinstance(type_, FloatType):
        return " to ".join(shortest_decimal(type_, end)[0] for end in (bits, bits ^ value.spread))
    if value.unknown:
        return _with_open_bits(value)
    if isinstance(type_, FloatType):
        text, is_exact = shortest_decimal(type_, bits)
        is_nan = bits & type_.sign - 1 > type_.infinity
        return text if is_exact or (is_brief and not is_nan) else f"{text} ({_hex(value)})"
    if not isinstance(type_, IntType):
        return "null" if isinstance(type_, PointerType) and not bits else _hex(value)
    if type_.bits == 1:
        return "true" if bits else "false"
    number = bits - (bits >> type_.bits - 1 << type_.bits)
    if number.bit_length() > _MOST_DECIMAL_BITS or (is_brief and number.bit_length() > 32):
        return f"{bits:#x}"
    if is_brief or 0 <= number <= _SMALL:
        return str(number)
    return f"{number} (unsigned {bits})" if number < 0 and type_.bits <= 16 else f"{number} ({_hex(value)})"


def _nested(type_: Type, texts: Iterator[str]) -> str:
    if not isinstance(type_, VectorType | ArrayType | StructType):
        return next(texts)
    inner = ", ".join([_nested(one, texts) for one in members(type_)])
    return (
        f"<{inner}>"
        if isinstance(type_, VectorType)
        else f"[{inner}]"
        if isinstance(type_, ArrayType)
        else f"{{ {inner} }}"
    )


def spell(value: Typed, case: Case | None = None, is_brief: bool = False, focus: Collection[int] = ()) -> str:
    """Without its type. Of a long value it gives a few scalars by their subscripts: those in `focus`, or the first."""
    scalars = value.scalars
    if len(scalars) <= _MOST_SCALARS:
        return _nested(value.type, (spell_scalar(one, case, is_brief or len(scalars) > 1) for one in scalars))
    paths, shown = paths_in(value.type), sorted(focus or range(len(scalars)))[: _MOST_SCALARS // 4]
    return "with " + ", ".join([*(f"{paths[at]} = {spell_scalar(scalars[at], case, True)}" for at in shown), "..."])


def spell_typed(value: Typed, case: Case | None = None, focus: Collection[int] = ()) -> str:
    return f"{value.type} {spell(value, case, focus=focus)}"
