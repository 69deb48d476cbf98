"""Buffer contents in which some bits are not known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Buffer:
    data: Bytes
    unknown: Bytes  # A set bit here says that the bit of `data` could be anything.

    @staticmethod
    def known(data: bytes) -> Buffer:
        return Buffer(np.frombuffer(data, np.uint8), np.zeros(len(data), np.uint8))

    def hex(self) -> str:
        digits = self.data.tobytes().hex()
        pairs = [digits[at : at + 2] for at in range(0, len(digits), 2)]
        for index in np.flatnonzero(self.unknown):
            pairs[index] = "??"
        return "".join(pairs)

    def differs_from(self, other: Buffer) -> NDArray[np.bool_]:
        """The bytes with a bit that both sides know, and disagree on."""
        return np.not_equal((self.data ^ other.data) & ~(self.unknown | other.unknown), 0)

    def or_else(self, other: Buffer) -> Buffer:
        """What is known if the contents could be either."""
        return Buffer(self.data, self.unknown | other.unknown | (self.data ^ other.data))


Buffers = tuple[Buffer | None, ...]  # One entry per argument; None for one passed by value.


def as_hex(buffers: Buffers) -> list[str | None]:
    return [buffer.hex() if buffer else None for buffer in buffers]
