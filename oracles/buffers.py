"""Buffer contents in which some bits are not known, and some floats are known only within an interval."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
BUFFER_ALIGNMENT = 256  # On every executor, as `cudaMalloc` gives.


def rank(bits: Words, width: int) -> Words:
    """Integers that are in the order of the floats with these bits, whatever their format."""
    sign = 1 << width - 1
    return np.where(bits & sign, bits ^ 2 * sign - 1, bits | sign)


class Intervals(NamedTuple):
    """Floats of one size, each with the bits of the least and of the greatest value that it may have."""

    size: int
    offsets: NDArray[np.intp]  # In ascending order.
    low: Words
    high: Words

    @property
    def places(self) -> NDArray[np.intp]:
        """A row for each float, with the offsets of its bytes."""
        return self.offsets[:, None] + np.arange(self.size)

    def missed_by(self, other: Buffer) -> NDArray[np.bool_]:
        """The floats for which nothing that `other` may hold is in the interval."""
        data, unknown = (
            part[self.places].view(f"<u{self.size}")[:, 0].astype(np.uint64) for part in (other.data, other.unknown)
        )
        width = 8 * self.size
        low, high = np.sort([rank(data & ~unknown, width), rank(data | unknown, width)], axis=0)
        is_signless = unknown >> width - 1 != 0
        low[is_signless], high[is_signless] = 0, (1 << width) - 1
        for theirs in (one for one in other.intervals if one.size == self.size):
            _, here, there = np.intersect1d(self.offsets, theirs.offsets, return_indices=True)
            low[here], high[here] = rank(theirs.low[there], width), rank(theirs.high[there], width)
        missed: NDArray[np.bool_] = (high < rank(self.low, width)) | (low > rank(self.high, width))
        return missed


@dataclass(frozen=True, eq=False)
class Buffer:
    data: Bytes
    unknown: Bytes  # A set bit here says that the bit of `data` could be anything.
    intervals: tuple[Intervals, ...] = ()  # These say more about some of the unknown bits.

    @staticmethod
    def known(data: bytes) -> Buffer:
        return Buffer(np.frombuffer(data, np.uint8), np.zeros(len(data), np.uint8))

    @property
    def bounded(self) -> NDArray[np.bool_]:
        """The bytes of the floats that have an interval."""
        found = np.zeros(len(self.data), bool)
        for one in self.intervals:
            found[one.places] = True
        return found

    @property
    def open(self) -> Bytes:
        """The bits that are not compared at all."""
        return np.where(self.bounded, 0, self.unknown) if self.intervals else self.unknown

    def interval_at(self, offset: int, size: int) -> tuple[int, int] | None:
        """The bits of both ends, if a float with an interval starts here."""
        for one in self.intervals:
            at = np.searchsorted(one.offsets, offset)
            if one.size == size and at < len(one.offsets) and one.offsets[at] == offset:
                return int(one.low[at]), int(one.high[at])
        return None

    def hex(self) -> str:
        digits = self.data.tobytes().hex()
        pairs = [digits[at : at + 2] for at in range(0, len(digits), 2)]
        for index in np.flatnonzero(self.unknown):
            pairs[index] = "??"
        return "".join(pairs)

    def differs_from(self, other: Buffer) -> NDArray[np.bool_]:
        """The bytes with a bit that both sides know and disagree on, or that put a float outside its interval."""
        wrong = np.not_equal((self.data ^ other.data) & ~(self.unknown | other.unknown), 0)
        for first, second in ((self, other), (other, self)):
            for one in first.intervals:
                places = one.places[one.missed_by(second)]
                wrong[places] |= self.data[places] != other.data[places]
        return wrong

    def or_else(self, other: Buffer) -> Buffer:
        """What is known if the contents could be either."""
        return Buffer(self.data, self.unknown | other.unknown | (self.data ^ other.data))


Buffers = tuple[Buffer | None, ...]  # One entry per argument; None for one passed by value.


def as_hex(buffers: Buffers) -> list[str | None]:
    return [buffer.hex() if buffer else None for buffer in buffers]
