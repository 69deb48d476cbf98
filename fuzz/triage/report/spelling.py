"""Spells values for people: as the IR would, with the other readings that help."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from decimal import Context, Decimal
from itertools import count

from oracles.values import Place, Scalar, Typed, paths_in
from warpsmith.case import Case
from warpsmith.ir.literals import read_float, spell_name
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

_MOST_SCALARS = 16
_MOST_DECIMAL_BITS = 64
_SMALL = 255  # Up to here, the bits of a number are plain from its digits.
_EXACT = Context(prec=20_000)  # Enough for every fp128.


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


def _decimal(number: Decimal) -> str:
    text = f"{number:f}" if -5 <= number.adjusted() < 16 else f"{number:e}"
    digits, mark, exponent = text.partition("e")
    return f"{digits if '.' in digits else digits + '.0'}{mark}{exponent}"


def _float(type_: FloatType, bits: int) -> tuple[str, bool]:
    """The fewest digits that read back as these bits, and whether they are the exact number."""
    sign, magnitude = "-" if bits & type_.sign else "", bits & type_.sign - 1
    if magnitude >= type_.infinity:
        name = "inf" if magnitude == type_.infinity else "nan" if bits & type_.quiet else "snan"
        return sign + name, magnitude == type_.infinity
    if not magnitude:
        return f"{sign}0.0", True
    exponent, fraction = divmod(magnitude, 1 << type_.fraction)
    significand = fraction | (1 << type_.fraction if exponent else 0)
    exact = _EXACT.multiply(significand, _EXACT.power(2, max(exponent, 1) - type_.bias - type_.fraction))
    if exact == exact.to_integral_value() and exact.adjusted() < 16:  # 65504, though 65500 reads back as the same half.
        return sign + _decimal(exact.to_integral_value()), True
    roundings = (Context(prec=digits).normalize(exact) for digits in count(1))
    shortest = next(one for one in roundings if read_float(type_, _decimal(one)) == magnitude)
    return sign + _decimal(shortest), shortest == exact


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
    if value.unknown:
        return _with_open_bits(value)
    if isinstance(type_, FloatType):
        text, is_exact = _float(type_, bits)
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
