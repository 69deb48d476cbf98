"""Turns the bytes of one record into decisions.

Each decision takes the next byte, and zero always gives the simplest one, so a smaller record makes
simpler code. A record that runs out goes on with bytes hashed from itself.
"""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    __slots__ = ("_at", "_data", "seed")

    def __init__(self, data: bytes) -> None:
        self.seed = data
        self._data = data
        self._at = 0

    def byte(self) -> int:
        at = self._at
        self._at = at + 1
        try:
            return self._data[at]
        except IndexError:
            more = hashlib.shake_128(self._data).digest(at + 64)
            self._data += more if any(self._data) else bytes(len(more))
            return self._data[at]

    def bits(self, count: int) -> int:
        return int.from_bytes(bytes(self.byte() for _ in range((count + 7) // 8)), "little") % (1 << count)

    def below(self, limit: int) -> int:
        return self.byte() % limit if limit <= 256 else self.bits(limit.bit_length() + 4) % limit

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        return self.byte() >= 256 * (1 - probability)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def some(self, options: Sequence[T], probability: float) -> tuple[T, ...]:
        return tuple(option for option in options if self.chance(probability))
