"""A value in every thread at once, with what is not known about it.

A scalar is an array with one entry per lane, and a vector has one such row per element. Up to 64
bits fit in `uint64`; wider values are Python integers. Arrays are never changed in place. Lanes that
are not running hold anything, so every operation must be total.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
ALL_64 = (1 << 64) - 1
_MASKS = [np.array((1 << width) - 1, np.uint64) for width in range(64)]  # numpy converts a Python integer each time.


class Lanes:
    """`unknown` marks bits that may be anything; `poison` marks whole elements. None stands for none.

    Where `origin` is not zero, the value is an address: `bits` is its offset in the object that
    `origin` names. Pointers have one, and so do handles, and integers of a pointer's size that were made from one.
    A pointer that is a constant away from another has that one, and the distance, as its `base`.

    Where `spread` is not zero, the value is a float from `bits` up to `bits ^ spread`. `unknown` still has every bit
    that may vary, so it is always safe to drop `spread`.
    """

    __slots__ = ("base", "bits", "origin", "poison", "spread", "unknown")

    def __init__(
        self,
        bits: Array,
        unknown: Array | None = None,
        poison: Array | None = None,
        origin: Array | None = None,
        spread: Array | None = None,
    ) -> None:
        self.bits = bits
        self.unknown = unknown
        self.poison = poison
        self.origin = origin
        self.spread = spread
        self.base: tuple[Lanes, int] | None = None

    def map(self, move: Callable[[Array], Array]) -> Lanes:
        """Rearranges elements or lanes, and all that is known about them."""
        if self.is_plain:
            return Lanes(move(self.bits))
        parts = (self.unknown, self.poison, self.origin, self.spread)
        return Lanes(move(self.bits), *(None if part is None else move(part) for part in parts))

    def row(self, index: int) -> Lanes:
        return self.map(lambda part: part[index])

    @property
    def is_plain(self) -> bool:
        return self.unknown is None and self.poison is None and self.origin is None

    @property
    def vague(self) -> Array | None:
        """The elements with any unknown bit."""
        return None if self.unknown is None else self.unknown != 0

    def poisoned(self, where: Array | None) -> Lanes:
        if where is None or not np.count_nonzero(where):
            return self
        if where.shape != self.bits.shape:
            where = np.broadcast_to(where, self.bits.shape)
        return Lanes(self.bits, self.unknown, either(self.poison, where), self.origin, self.spread)

    def blurred(self, where: Array | None, bits: int) -> Lanes:
        """The same, with `bits` unknown in the elements `where`."""
        if where is None or not np.count_nonzero(where):
            return self
        unknown = np.zeros(self.bits.shape, self.bits.dtype)
        unknown[where if where.shape == unknown.shape else np.broadcast_to(where, unknown.shape)] = bits
        origin = None if self.origin is None else np.where(where, 0, self.origin)
        spread = None if self.spread is None else np.where(where, 0, self.spread)
        return Lanes(self.bits, either(self.unknown, unknown), self.poison, origin, spread)


Datum: TypeAlias = "Lanes | tuple[Datum, ...]"  # An array or a struct is a tuple of its members.


def ones(width: int) -> int:
    return (1 << width) - 1


def storage(width: int) -> type:
    return np.uint64 if width <= 64 else object


def either(*parts: Array | None) -> Array | None:
    found = None
    for part in parts:
        if part is not None:
            found = part if found is None else found | part
    return found


def unsigned(bits: Array, width: int) -> Array:
    """The numbers, in a form in which a product of two cannot overflow."""
    return bits.astype(np.int64 if width < 32 else object)


def signed(bits: Array, width: int) -> Array:
    sign = 1 << width - 1
    return (unsigned(bits, width) ^ sign) - sign


def wrap(numbers: Array, width: int) -> Array:
    """Any integers, modulo 2**width."""
    if numbers.dtype == object or width > 64:
        answer: Array = (numbers.astype(object, copy=False) & ones(width)).astype(storage(width), copy=False)
        return answer
    bits = numbers.astype(np.uint64, copy=False)
    return bits if width == 64 else bits & _MASKS[width]


def each(function: Callable[..., Any], *arrays: Array) -> Array:
    """Applies a function of Python numbers to every element."""
    results: Array = np.frompyfunc(function, len(arrays), 1)(*arrays)
    return results


def _filled(parts: Sequence[Array | None], likes: Sequence[Array], kind: Any) -> list[Array] | None:
    for part in parts:
        if part is not None:
            break
    else:
        return None
    return [np.zeros(like.shape, kind) if part is None else part for part, like in zip(parts, likes, strict=True)]


def combine(join: Callable[[list[Array]], Array], values: Sequence[Lanes]) -> Lanes:
    """Like `Lanes.map`, for a rearrangement of several values."""
    bits = [value.bits for value in values]
    unknown = _filled([value.unknown for value in values], bits, bits[0].dtype)
    poison = _filled([value.poison for value in values], bits, bool)
    origin = _filled([value.origin for value in values], bits, np.int64)
    spread = _filled([value.spread for value in values], bits, np.uint64)
    return Lanes(join(bits), *(None if parts is None else join(parts) for parts in (unknown, poison, origin, spread)))


def pick(where: Array, chosen: Lanes, otherwise: Lanes) -> Lanes:
    if chosen.is_plain and otherwise.is_plain:
        return Lanes(np.where(where, chosen.bits, otherwise.bits))
    return combine(lambda parts: np.where(where, *parts), (chosen, otherwise))


def zip_data(function: Callable[..., Lanes], *data: Datum) -> Datum:
    """Applies a function to the corresponding scalars or vectors inside aggregates."""
    if isinstance(data[0], tuple):
        return tuple(zip_data(function, *members) for members in zip(*data, strict=True))
    return function(*data)


def merge(where: Array, chosen: Datum, otherwise: Datum) -> Datum:
    return zip_data(lambda first, second: pick(where, first, second), chosen, otherwise)


def strict(bits: Array, width: int, operands: Sequence[Lanes]) -> Lanes:
    """A result that is poison if an operand is, and wholly unknown if any bit of an operand is."""
    for operand in operands:
        if operand.poison is not None or operand.unknown is not None:
            break
    else:
        return Lanes(bits)
    result = Lanes(bits, None, either(*[operand.poison for operand in operands]))
    return result.blurred(either(*[operand.vague for operand in operands]), ones(width))
