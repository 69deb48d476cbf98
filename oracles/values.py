"""One thread's values as plain numbers with their types, for reports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oracles.buffers import Buffer, rank
from warpsmith.ir.layout import Layout
from warpsmith.ir.types import Type, VectorType, is_aggregate, length, members, scalar, width

Object = int | str  # The index of a kernel's argument, or a name. A variable's name begins with `@`.


class Place(NamedTuple):
    object: Object
    offset: int


class Span(NamedTuple):
    object: Object
    offset: int
    size: int

    @property
    def start(self) -> Place:
        return Place(self.object, self.offset)

    def places(self) -> list[Place]:
        return [Place(self.object, self.offset + at) for at in range(self.size)]

    def covers(self, place: Place) -> bool:
        return place.object == self.object and 0 <= place.offset - self.offset < self.size


class Scalar(NamedTuple):
    type: Type
    bits: int
    unknown: int = 0  # The bits that may be anything.
    is_poison: bool = False
    place: Place | None = None  # Where it points, if it is an address. Its bits then mean nothing.
    spread: int = 0  # If it is not zero, this is a float from `bits` up to `bits ^ spread`.

    def differs_from(self, other: Scalar) -> bool:
        """Whether this is no way to compute `other`."""
        if other.is_poison or self.place or other.place:
            return bool(self.place and other.place and self.place != other.place)
        if self.is_poison or (self.bits ^ other.bits) & ~(self.unknown | other.unknown):
            return True
        if not (self.spread or other.spread) or any(one.unknown and not one.spread for one in (self, other)):
            return False
        ends = [self.bits, self.bits ^ self.spread, other.bits, other.bits ^ other.spread]
        low, high, their_low, their_high = rank(np.array(ends, np.uint64), width(self.type)).tolist()
        return bool(high < their_low or low > their_high)


class Typed(NamedTuple):
    type: Type
    scalars: tuple[Scalar, ...]  # Its elements and fields, at any depth and in order.

    def differences(self, expected: Typed) -> list[int]:
        pairs = enumerate(zip(self.scalars, expected.scalars, strict=True))
        return [at for at, (mine, theirs) in pairs if mine.differs_from(theirs)]


def _fields(type_: Type, layout: Layout) -> Iterator[tuple[Type, int, int]]:
    """The type, the first bit and the width of each scalar in memory. A vector's elements have no padding."""
    for offset, leaf in layout.leaves(type_):
        bits = layout.bits(scalar(leaf))
        yield from ((scalar(leaf), 8 * offset + at * bits, bits) for at in range(length(leaf)))


def read_typed(buffer: Buffer, offset: int, type_: Type, layout: Layout) -> Typed:
    span = slice(offset, offset + layout.store_size(type_))
    data, unknown = (int.from_bytes(part[span].tobytes(), "little") for part in (buffer.data, buffer.unknown))
    scalars = []
    for element, start, bits in _fields(type_, layout):
        ends = None if start % 8 or bits % 8 else buffer.interval_at(offset + start // 8, bits // 8)
        mask, spread = (1 << bits) - 1, ends[0] ^ ends[1] if ends else 0
        scalars.append(Scalar(element, data >> start & mask, unknown >> start & mask, spread=spread))
    return Typed(type_, tuple(scalars))


def bytes_of(value: Typed, layout: Layout) -> bytes:
    """As memory holds it, with zeros for padding."""
    pairs = zip(value.scalars, _fields(value.type, layout), strict=True)
    packed = sum(one.bits << start for one, (_, start, _) in pairs)
    return packed.to_bytes(layout.size(value.type), "little")


def paths_in(type_: Type) -> list[str]:
    """The subscripts that lead to each scalar, such as `[1][0]`. A scalar's own is empty."""
    if not (is_aggregate(type_) or isinstance(type_, VectorType)):
        return [""]
    return [f"[{at}]{rest}" for at, inner in enumerate(members(type_)) for rest in paths_in(inner)]
