"""Floating-point formats and correctly rounded arithmetic for the emulators.

Narrow formats are computed in doubles, rounded to odd where that is inexact, and then rounded once on
their bits. Doubles themselves go through fractions, where the host's rounding to nearest will not do.
"""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Words: TypeAlias = NDArray[Any]
TYPE_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
_DOUBLE = ctypes.c_double
_host_fma = np.frompyfunc(ctypes.CFUNCTYPE(_DOUBLE, _DOUBLE, _DOUBLE, _DOUBLE)(("fma", ctypes.CDLL("libm.so.6"))), 3, 1)


def sign_bit(type_: str) -> int:
    return 1 << TYPE_BITS[type_] - 1


def infinity(type_: str) -> int:
    return sign_bit(type_) - (1 << FRACTION_BITS[type_])


def flush(words: Words, type_: str) -> Words:
    return np.where(words & infinity(type_), words, words & sign_bit(type_))


def unpack(words: Words, type_: str) -> Words:
    if type_ == "f64":
        return words.view(np.float64)
    if type_ == "f16":
        return words.astype(np.uint16).view(np.float16).astype(np.float64)
    return (words << 32 - TYPE_BITS[type_]).astype(np.uint32).view(np.float32).astype(np.float64)


def pack(numbers: Words, type_: str, mode: str = "rn") -> Words:
    """Rounds doubles to a format. A NaN becomes the one that NVIDIA's hardware makes."""
    if type_ == "f64":
        return np.where(np.isnan(numbers), np.uint64(0xFFF8 << 48), numbers.view(np.uint64))
    if type_ == "f32" and mode == "rn":
        return np.where(np.isnan(numbers), 0x7FFFFFFF, numbers.astype(np.float32).view(np.uint32)).astype(np.uint64)
    fraction, top = FRACTION_BITS[type_], infinity(type_)
    raw, negative = abs(numbers).view(np.int64), np.signbit(numbers)
    significand = np.where(raw >> 52, raw & (1 << 52) - 1 | 1 << 52, raw)
    exponent = (raw >> 52) - 1023 + (top >> fraction + 1)
    dropped = np.minimum(52 - fraction + np.maximum(1 - exponent, 0), 60)
    kept, lost, half = significand >> dropped, significand & (1 << dropped) - 1, 1 << dropped - 1
    away = negative == (mode == "rm") if mode in ("rm", "rp") else np.full(raw.shape, mode == "rn")
    up = (lost > half) | (lost == half) & (kept & 1 == 1) if mode == "rn" else away & (lost != 0)
    magnitude = np.minimum((np.maximum(exponent - 1, 0) << fraction) + kept + up, top - 1 + (away | np.isinf(numbers)))
    return np.where(np.isnan(numbers), sign_bit(type_) - 1, magnitude + negative * sign_bit(type_)).astype(np.uint64)


def _order(a: Fraction, b: Fraction | float) -> int:
    """The sign of `a - b`."""
    if a == b:
        return 0
    return 1 if a > b else -1


def _directed(nearest: float, error: int, mode: str) -> float:
    """Moves the nearest double if the exact value, on the side that `error` gives, rounds elsewhere."""
    toward = {"rn": 0, "rp": 1, "rm": -1, "rz": -math.copysign(1, nearest)}[mode]
    return math.nextafter(nearest, toward * math.inf) if error * toward > 0 else nearest


def _double(exact: Fraction, mode: str) -> float:
    try:
        nearest = float(exact)
    except OverflowError:
        return _directed(math.inf, -1, mode) if exact > 0 else _directed(-math.inf, 1, mode)
    return _directed(nearest, _order(exact, nearest), mode)


def _exactly(rough: Words, where: Words, compute: Callable[..., float], *operands: Words) -> Words:
    result = rough.copy()
    for at in np.flatnonzero(where):
        result[at] = compute(*[Fraction(operand[at].item()) for operand in operands])
    return result


def _to_odd(rounded: Words, error: Words) -> Words:
    """Of the two doubles around `rounded + error`, the one whose last bit is set."""
    even = (rounded.view(np.uint64) & 1 == 0) & (error != 0) & np.isfinite(rounded)
    return np.where(even, np.nextafter(rounded, np.copysign(np.inf, error)), rounded)


def fused(a: Words, b: Words, c: Words, type_: str, mode: str) -> Words:
    """a * b + c, as a double that `pack` rounds correctly."""
    product = a * b
    total = -(-product - c) if mode == "rm" else product + c  # Rounding down, an exact zero is negative.
    if type_ != "f64":
        from_c = total - product
        return _to_odd(total, (product - (total - from_c)) + (c - from_c))
    if mode == "rn":
        return _host_fma(a, b, c).astype(np.float64)
    finite = np.isfinite(a) & np.isfinite(b)
    cancelled = -0.0 if mode == "rm" else 0.0

    def one(x: Fraction, y: Fraction, z: Fraction) -> float:
        return _double(x * y + z, mode) if x * y + z else cancelled

    rough = np.where(finite & np.isinf(c), c, total)
    return _exactly(rough, finite & np.isfinite(c) & (a != 0) & (b != 0), one, a, b, c)


def added(a: Words, b: Words, type_: str, mode: str) -> Words:
    return a + b if mode == "rn" else fused(a, np.ones_like(a), b, type_, mode)


def _regular(*operands: Words) -> Words:
    answer: Words = np.all([np.isfinite(operand) & (operand != 0) for operand in operands], axis=0)
    return answer


def multiplied(a: Words, b: Words, type_: str, mode: str) -> Words:
    if type_ != "f64" or mode == "rn":
        return a * b
    return _exactly(a * b, _regular(a, b), lambda x, y: _double(x * y, mode), a, b)


def divided(a: Words, b: Words, type_: str, mode: str) -> Words:
    """An inexact quotient of narrow numbers is never so near a narrow number that a double hides it."""
    if type_ != "f64" or mode == "rn":
        return a / b
    return _exactly(a / b, _regular(a, b), lambda x, y: _double(x / y, mode), a, b)


def rooted(a: Words, type_: str, mode: str) -> Words:
    def one(x: Fraction, root: Fraction) -> float:
        return _directed(float(root), _order(x, root * root), mode)

    rough: Words = np.sqrt(a)
    return rough if type_ != "f64" or mode == "rn" else _exactly(rough, _regular(rough), one, a, rough)


def from_integers(numbers: Words, type_: str, mode: str) -> Words:
    rough = numbers.astype(np.float64)
    inexact = abs(rough) >= 1 << sys.float_info.mant_dig
    if type_ == "f64":
        return _exactly(rough, inexact, lambda x: _double(x, mode), numbers)
    return _to_odd(rough, _exactly(np.zeros_like(rough), inexact, lambda x, y: float(x - y), numbers, rough))
