"""One thread's values as plain numbers with their types, for reports."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from oracles.buffers import Buffer
from warpsmith.ir.layout import Layout
from warpsmith.ir.types import Type, VectorType, is_aggregate, length, members, scalar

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

    def differs_from(self, other: Scalar) -> bool:
        """Whether this is no way to compute `other`."""
        if other.is_poison or self.place or other.place:
            return bool(self.place and other.place and self.place != other.place)
        return self.is_poison or bool((self.bits ^ other.bits) & ~(self.unknown | other.unknown))


class Typed(NamedTuple):
    type: Type
    scalars: tuple[Scalar, ...]  # Its elements and fields, at any depth and in order.

    def differences(self, expected: Typed) -> list[int]:
        pairs = enumerate(zip(self.scalars, expected.scalars, strict=True))
        return [at for at, (mine, theirs) in pairs if mine.differs_from(theirs)]


def _fields(type_: Type, layout: Layout) -> Iterator[tuple[Type, int, int]]:
    """The type, the first bit and the width of each scalar in memory. A vector's elements have no padding."""
    for offset, leaf in layout.leaves(type_):
        width = layout.bits(scalar(leaf))
        yield from ((scalar(leaf), 8 * offset + at * width, width) for at in range(length(leaf)))


def read_typed(buffer: Buffer, offset: int, type_: Type, layout: Layout) -> Typed:
    span = slice(offset, offset + layout.store_size(type_))
    data, unknown = (int.from_bytes(part[span].tobytes(), "little") for part in (buffer.data, buffer.unknown))
    fields = ((element, start, (1 << width) - 1) for element, start, width in _fields(type_, layout))
    return Typed(type_, tuple(Scalar(one, data >> at & mask, unknown >> at & mask) for one, at, mask in fields))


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
