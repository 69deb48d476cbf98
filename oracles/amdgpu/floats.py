"""Floats between their bits and doubles, and the arithmetic that doubles do not give by themselves."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from oracles.emulation import ieee
from oracles.emulation.ieee import Words


class Format(NamedTuple):
    """Bits are in an int64, where the sign of a double is that of the integer."""

    name: str
    width: int
    fraction: int
    keeps_inputs: int  # The bit of MODE that keeps subnormal inputs. The next one keeps results.

    @property
    def magnitude(self) -> int:
        return (1 << self.width - 1) - 1

    @property
    def sign(self) -> int:
        return -1 << 63 if self.width == 64 else 1 << self.width - 1

    @property
    def infinity(self) -> int:
        return self.magnitude >> self.fraction << self.fraction

    @property
    def quiet(self) -> int:
        return 1 << self.fraction - 1

    def flushed(self, bits: Words) -> Words:
        return np.where(bits & self.infinity, bits, bits & self.sign)

    def is_nan(self, bits: Words) -> Words:
        return bits & self.magnitude > self.infinity

    def exponent(self, bits: Words) -> Words:
        """With its bias."""
        return (bits & self.magnitude) >> self.fraction

    def numbers(self, bits: Words) -> Words:
        if self.width == 64:
            return bits.view(np.float64)
        if self.width == 32:
            return bits.astype(np.uint32).view(np.float32).astype(np.float64)
        return bits.astype(np.uint16).view(np.float16).astype(np.float64)

    def bits(self, numbers: Words) -> Words:
        """Rounds to nearest, and makes a NaN quiet."""
        if self.width == 32:
            return numbers.astype(np.float32).view(np.uint32).astype(np.int64)
        if self.width == 64:
            return (numbers * 1.0).view(np.int64)
        return (numbers * 1.0).astype(np.float16).view(np.uint16).astype(np.int64)

    def fma(self, a: Words, b: Words, c: Words) -> Words:
        """As a double that rounds to the right result."""
        return ieee.fused(a, b, c, self.name, "rn")


F16, F32, F64 = Format("f16", 16, 10, 0x40), Format("f32", 32, 23, 0x10), Format("f64", 64, 52, 0x40)
FORMATS = {one.name: one for one in (F16, F32, F64)}
