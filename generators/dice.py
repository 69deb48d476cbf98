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
    def __init__(self, data: bytes) -> None:
        self.seed = data
        self._data = data
        self._at = 0

    def byte(self) -> int:
        if self._at == len(self._data):
            more = hashlib.shake_128(self._data).digest(len(self._data) + 64)
            self._data += more if any(self._data) else bytes(len(more))
        self._at += 1
        return self._data[self._at - 1]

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
