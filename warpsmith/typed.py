"""Bytes as lists of numbers, such as `f32:1.5,2,0*30`, in both directions. What is spelled here reads back exactly."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Context, Decimal
from functools import lru_cache
from itertools import count, groupby

from warpsmith import limits
from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout
from warpsmith.ir.literals import read_float
from warpsmith.ir.types import FLOATS, FloatType, IntType, PointerType, Type, integer, leaf_count, length, scalar

_ELEMENTS: dict[str, IntType | FloatType] = {
    **{f"{sign}{bits}": integer(bits) for sign in "iu" for bits in (8, 16, 32, 64, 128)},
    **{type_.suffix: type_ for type_ in FLOATS.values()},
    **FLOATS,
}
_MOST_NUMBERS = 1 << 16  # In one list, where a repeated one counts once.
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,1024}|[0-9]{1,1300})")
_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]{0,1000})(?:\.([0-9]{0,1000}))?([eE][-+]?[0-9]{1,9})?")
_EXACT = Context(prec=20_000)  # Enough for every fp128.


def check_size(size: int) -> None:
    if size > limits.ARGUMENT_BYTES:
        raise UserError(f"the arguments are larger than the limit of {limits.ARGUMENT_BYTES} bytes")


def read_bytes(text: str) -> bytes | None:
    """`zeros:N`, `hex:BYTES` or `TYPE:NUMBERS`. None for numbers without a type."""
    kind, colon, rest = text.partition(":")
    if not colon:
        _runs(text)
        return None
    if kind in _ELEMENTS:
        return read_elements(rest, _ELEMENTS[kind], _ELEMENTS[kind].bits // 8)
    if kind == "zeros" and re.fullmatch(r"[0-9]{1,30}", rest):
        check_size(int(rest))
        return bytes(int(rest))
    if kind == "hex" and re.fullmatch(r"[0-9a-fA-F]*", rest):
        if len(rest) % 2:
            raise UserError("it has an odd number of hex digits")
        return bytes.fromhex(rest)
    raise UserError("it takes zeros:N or hex:BYTES, or numbers of a type from i8 to i128, f16, bf16, f32 or f64")


def _runs(text: str) -> list[tuple[str, int]]:
    """Each number, and how often it is repeated."""
    if text.count(",") >= _MOST_NUMBERS:
        raise UserError(f"it lists more numbers than the limit of {_MOST_NUMBERS}; use hex:BYTES")
    runs = []
    for item in text.split(","):
        if not (
            match := re.fullmatch(
                r"([-+]?(?:\.?[0-9][-+.\w]*|inf|nan|true|false|null))(?:\*([0-9]{1,30}))?", item.strip()
            )
        ):
            raise UserError(f"'{item[:40]}' is not a number, NUMBER*COUNT, zeros:N or hex:BYTES")
        runs.append((match[1], int(match[2] or 1)))
    return runs


def read_elements(text: str, element: Type, size: int) -> bytes:
    """Numbers of one scalar type, which take `size` bytes each."""
    runs = _runs(text)
    check_size(size * sum(times for _, times in runs))
    return b"".join(_bits(word, element).to_bytes(size, "little") * times for word, times in runs)


def read_fields(text: str, type_: Type, layout: Layout) -> bytes:
    """One number for each scalar of a type, at any depth and in order. Padding is zero."""
    runs, wanted = _runs(text), leaf_count(type_)
    check_size(layout.size(type_))
    if wanted > _MOST_NUMBERS:
        raise UserError(f"it has more elements than the limit of {_MOST_NUMBERS}; use TYPE:NUMBERS or hex:BYTES")
    fields = fields_of(type_, layout)
    if (given := sum(times for _, times in runs)) != len(fields):
        raise UserError(
            f"{type_.text[:80]} takes {len(fields)} {'number' if len(fields) == 1 else 'numbers'}, not {given}"
        )
    words = (word for word, times in runs for _ in range(times))
    packed = sum(_bits(word, field) << start for word, (field, start) in zip(words, fields, strict=True))
    return packed.to_bytes(layout.size(type_), "little")


def fields_of(type_: Type, layout: Layout) -> list[tuple[Type, int]]:
    """The type and the first bit of each scalar."""
    leaves = layout.leaves(type_)
    return [(scalar(one), 8 * at + n * layout.bits(scalar(one))) for at, one in leaves for n in range(length(one))]


@lru_cache(4096)
def _bits(word: str, type_: Type) -> int:
    if isinstance(type_, FloatType):
        return _float_bits(word, type_)
    if isinstance(type_, IntType):
        return _integer_bits({"true": "1", "false": "0"}.get(word, word), type_)
    if word not in ("null", "0"):
        raise UserError(f"a {type_} takes null, not '{word[:40]}'; --link puts an address there")
    return 0


def _integer_bits(word: str, type_: IntType) -> int:
    """Signed or unsigned, as in the IR."""
    if not _INTEGER.fullmatch(word):
        raise UserError(f"'{word[:40]}' is not an integer, which {type_} takes")
    number = int(word, 16 if "x" in word.lower() else 10)
    if not -(1 << type_.bits - 1) <= number < 1 << type_.bits:
        raise UserError(f"{word[:40]} does not fit in {type_}")
    return number % (1 << type_.bits)


def _float_bits(word: str, type_: FloatType) -> int:
    """A decimal is rounded to the nearest value, and hex digits are the bits themselves."""
    if (name := word.lstrip("+-")) in ("inf", "nan"):
        return (type_.sign if word[0] == "-" else 0) | type_.infinity | (type_.quiet if name == "nan" else 0)
    if word.startswith("0x"):
        if not re.fullmatch(rf"0x[0-9a-fA-F]{{{type_.bits // 4}}}", word):
            raise UserError(f"the bits of a {type_} take {type_.bits // 4} hex digits, not '{word[:40]}'")
        return int(word, 16)
    if not (match := _DECIMAL.fullmatch(word)):
        raise UserError(f"'{word[:40]}' is not a number, which {type_} takes")
    if (bits := read_float(type_, f"{match[1]}{match[2] or 0}.{match[3] or 0}{match[4] or ''}")) is None:
        raise UserError(f"{word[:40]} is too large for {type_}; infinity is inf")
    return bits


def _decimal(number: Decimal) -> str:
    text = f"{number:f}" if -5 <= number.adjusted() < 16 else f"{number:e}"
    digits, mark, exponent = text.partition("e")
    return f"{digits if '.' in digits else digits + '.0'}{mark}{exponent}"


@lru_cache(4096)
def shortest_decimal(type_: FloatType, bits: int) -> tuple[str, bool]:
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


def spell_number(bits: int, type_: Type) -> str:
    if isinstance(type_, FloatType):
        is_odd_nan = bits & type_.sign - 1 > type_.infinity and bits & type_.sign - 1 != type_.infinity | type_.quiet
        return f"{bits:#x}" if is_odd_nan else shortest_decimal(type_, bits)[0]
    if not isinstance(type_, IntType):
        return f"{bits:#x}" if bits else "null"
    if type_.bits == 1:
        return "true" if bits else "false"
    number = bits - (bits >> type_.bits - 1 << type_.bits)
    return f"{bits:#x}" if number.bit_length() > 64 else str(number)


def spell_argument(data: bytes) -> str:
    return f"hex:{data.hex()}" if any(data) else f"zeros:{len(data)}"


def _listed(words: Iterable[str]) -> str:
    runs = [(word, len(list(same))) for word, same in groupby(words)]
    return ",".join(f"{word}*{times}" if times > 2 else ",".join([word] * times) for word, times in runs)


def spell_typed(words: Iterable[str], element: Type) -> str:
    return f"{element.suffix if isinstance(element, FloatType) else element}:{_listed(words)}"


def spell_value(data: bytes, element: Type | None, layout: Layout) -> str:
    """A buffer as numbers of its element's type, or as plain bytes if it is not made of those."""
    element = element and scalar(element)
    element = integer(layout.bits(element)) if isinstance(element, PointerType) else element
    if not isinstance(element, IntType | FloatType) or element not in _ELEMENTS.values() or not any(data):
        return spell_argument(data)
    size = element.bits // 8
    if len(data) % size or len(data) > size * _MOST_NUMBERS:
        return spell_argument(data)
    words = [spell_number(int.from_bytes(data[at : at + size], "little"), element) for at in range(0, len(data), size)]
    return spell_typed(words, element)


def spell_fields(data: bytes, type_: Type, layout: Layout) -> str:
    """A value as its scalars, or as plain bytes if those would not say it all."""
    if len(data) != layout.size(type_) or leaf_count(type_) > limits.VALUE_BYTES:
        return spell_argument(data)
    packed = int.from_bytes(data, "little")
    words = [spell_number(packed >> at & (1 << layout.bits(one)) - 1, one) for one, at in fields_of(type_, layout)]
    try:
        return _listed(words) if read_fields(_listed(words), type_, layout) == data else spell_argument(data)
    except UserError:  # A pointer that is not null, say.
        return spell_argument(data)
