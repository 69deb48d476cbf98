"""The ways to fill an input with numbers."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache

import numpy as np

from oracles.reference import softfloat
from oracles.reference.lanes import Array, storage, wrap
from warpsmith.ir.types import FloatType, Type, width

_ORDINARY = (0.0, 1.0, 2.0, 0.5, 1.5, 2.5, 3.0, 0.1, 1 / 3, 0.75, 10.0, 0.49999997, 127.5, 255.0, 256.0, 65504.0)
_POWERS = (7, 15, 16, 23, 24, 31, 32, 52, 63, 64)
_WINDOW = 8


class Style(Enum):
    PLAIN = auto()  # Small, of either sign and never 0. Floats are quarters, whose sums and products are exact.
    POSITIVE = auto()
    RANDOM = auto()  # Floats stay within a few powers of two of 1.
    EDGES = auto()
    TINY = auto()  # 0 to 3.
    BOOLEAN = auto()
    PERMUTATION = auto()  # Each element is near its own position.
    RAMP = auto()  # Rising from 0, as offsets into another array do.


Fill = Style | int  # A number stands for itself in every element.


@cache
def boundaries(type_: Type) -> tuple[int, ...]:
    """Bit patterns of a scalar type, the plainest first."""
    bits = width(type_)
    if isinstance(type_, FloatType):
        one, normal = type_.bias << type_.fraction, 1 << type_.fraction
        sizes = [0, one, one + 1, one - 1, 1, normal - 1, normal, type_.infinity - 1, type_.infinity]
        sizes += [
            (type_.bias + power << type_.fraction) - less for power in _POWERS if power <= type_.bias for less in (0, 1)
        ]
        if bits <= 64:
            sizes += softfloat.to_bits(np.array(_ORDINARY * 2), type_).tolist()
        return (*sizes, *[size | type_.sign for size in sizes], type_.infinity | type_.quiet, (1 << bits) - 1)
    edges = [edge for edge in (4, 8, 16, 24, 32, 64, 128) if edge < bits] + [bits]
    numbers = [0, 1, -1, 2, 3, 4, 5, 7, 8, -2, 0, 1, -1, bits - 1, bits, bits + 1, 31, 32, 63, 64, (1 << bits) // 3]
    numbers += [(1 << edge - less) + offset for edge in edges for less in (0, 1) for offset in (0, -1, 1)]
    numbers += [-(1 << edge - 1) + offset for edge in edges for offset in (0, -1)]
    numbers += [(1 << edge) + 4 for edge in edges]
    return tuple(number % (1 << bits) for number in numbers)


def numbers(fill: Fill, type_: Type, count: int, source: np.random.Generator) -> Array:
    """The bits of so many scalars."""
    bits = width(type_)
    if fill is Style.EDGES:
        return source.choice(np.array(boundaries(type_), storage(bits)), count)
    if isinstance(type_, FloatType):
        return _floats(fill, type_, count, source)
    if fill is Style.RANDOM and bits > 64:
        return wrap(np.array([int.from_bytes(source.bytes(bits // 8 + 1)) for _ in range(count)], object), bits)
    return wrap(_integers(fill, count, source), bits)


def _integers(fill: Fill, count: int, source: np.random.Generator) -> Array:
    match fill:
        case Style.PLAIN:
            return source.integers(1, 100, count) * np.where(source.integers(0, 3, count), 1, -1)
        case Style.POSITIVE:
            return source.integers(1, 8, count)
        case Style.RANDOM:
            return np.frombuffer(source.bytes(8 * count), np.uint64)
        case Style.TINY | Style.BOOLEAN:
            return source.integers(0, 4 if fill is Style.TINY else 2, count)
        case Style.PERMUTATION:
            return np.argsort(np.arange(count) // _WINDOW + source.random(count))
        case Style.RAMP:
            steps = source.integers(0, 4, count)
            steps[:1] = 0
            return steps.cumsum()
    assert isinstance(fill, int)
    return np.full(count, fill, np.int64 if abs(fill) < 1 << 63 else object)


def _floats(fill: Fill, type_: FloatType, count: int, source: np.random.Generator) -> Array:
    if fill is Style.RANDOM:
        values = source.uniform(-2, 2, count) * 2.0 ** source.integers(-2, 3, count)
    elif fill in (Style.PLAIN, Style.POSITIVE):
        values = source.integers(1, 13, count) / 4 * (source.choice([1, -1], count) if fill is Style.PLAIN else 1)
    else:
        values = _integers(fill, count, source).astype(float)
    if type_.bits <= 64:
        return softfloat.to_bits(values, type_)
    # A wider format has the same sign and fraction as a double, and another bias.
    doubles = values.view(np.uint64).astype(object)
    sizes = ((doubles & (1 << 63) - 1) + (type_.bias - 1023 << 52) << type_.fraction - 52) * (values != 0)
    wide: Array = doubles >> 63 << type_.bits - 1 | sizes
    return wide
