"""IEEE 754 arithmetic, rounded once, in any direction.

Every half, bfloat and float is also a double, so numbers travel as doubles. A result that a double
cannot hold exactly is worked out as a ratio of integers.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from oracles.reference.lanes import Array, each
from warpsmith.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, FloatType

NEAREST, TOWARD_ZERO, DOWN, UP = "rn", "rz", "rm", "rp"
TO_INTEGER = {NEAREST: np.rint, TOWARD_ZERO: np.trunc, DOWN: np.floor, UP: np.ceil}
_FEW = 48  # Up to about this many numbers, Python is quicker than the calls of numpy that would save its work.
_NATIVE = {HALF: (np.uint16, np.float16), FLOAT: (np.uint32, np.float32), DOUBLE: (np.uint64, np.float64)}


def to_numbers(bits: Array, type_: FloatType) -> Array:
    if type_ == BFLOAT:
        return to_numbers(bits << 16, FLOAT)
    raw, native = _NATIVE[type_]
    return bits.astype(raw).view(native).astype(np.float64)


def to_bits(numbers: Array, type_: FloatType) -> Array:
    """Rounds to nearest. Every NaN becomes the positive quiet one."""
    if type_ == BFLOAT:
        return to_bits(to_precision(numbers, type_.fraction, 1 - type_.bias, np.rint), FLOAT) >> 16
    raw, native = _NATIVE[type_]
    return np.where(np.isnan(numbers), type_.infinity | type_.quiet, numbers.astype(native).view(raw).astype(np.uint64))


def round_ratio(numerator: int, denominator: int, type_: FloatType, mode: str) -> float:
    """The value of the type that `numerator / denominator` rounds to. The denominator is positive."""
    if not numerator:
        return 0.0
    negative, magnitude = numerator < 0, abs(numerator)
    exponent = magnitude.bit_length() - denominator.bit_length()
    if magnitude << max(-exponent, 0) < denominator << max(exponent, 0):
        exponent -= 1
    quantum = max(exponent, 1 - type_.bias) - type_.fraction
    denominator <<= max(quantum, 0)
    whole, rest = divmod(magnitude << max(-quantum, 0), denominator)
    outward = mode == (DOWN if negative else UP)
    rounds_up = 2 * rest + (whole & 1) > denominator if mode == NEAREST else outward and rest > 0
    if rounds_up:
        whole += 1
    if whole.bit_length() + quantum <= type_.bias + 1:
        result = math.ldexp(whole, quantum)
    elif outward or mode == NEAREST:
        result = math.inf
    else:
        result = greatest(type_)
    return -result if negative else result


def _on_each(function: Callable[..., float], *arrays: Array) -> Array:
    return each(function, *arrays).astype(np.float64)


def from_integers(numbers: Array, type_: FloatType, mode: str = NEAREST) -> Array:
    if numbers.dtype != object and (abs(doubles := numbers.astype(np.float64)) < 2.0**DOUBLE.fraction).all():
        return narrow(doubles, type_, mode)
    return _on_each(lambda number: round_ratio(number, 1, type_, mode), numbers)


def to_precision(numbers: Array, fraction: int, least_exponent: int, whole: Callable[[Array], Array]) -> Array:
    """Rounds to a format that has no greatest exponent, in the way that `whole` rounds to an integer."""
    quantum = np.maximum(np.frexp(numbers)[1] - 1, least_exponent) - fraction
    rounded: Array = np.ldexp(whole(np.ldexp(numbers, -quantum)), quantum)
    return rounded


def greatest(type_: FloatType) -> float:
    return math.ldexp((2 << type_.fraction) - 1, type_.bias - type_.fraction)


def narrow(numbers: Array, type_: FloatType, mode: str = NEAREST) -> Array:
    if type_ == DOUBLE:
        return numbers
    rounded = to_precision(numbers, type_.fraction, 1 - type_.bias, TO_INTEGER[mode])
    overflows = (mode == NEAREST) | (mode == UP) & (numbers > 0) | (mode == DOWN) & (numbers < 0) | np.isinf(numbers)
    limit = np.copysign(np.where(overflows, np.inf, greatest(type_)), numbers)
    return np.where(abs(rounded) > greatest(type_), limit, rounded)


def fma(a: Array, b: Array, c: Array, type_: FloatType, mode: str = NEAREST) -> Array:
    def one(x: float, y: float, z: float) -> float:
        if not (math.isfinite(x) and math.isfinite(y)):
            return x * y + z
        if not math.isfinite(z):
            return z
        (p, q), (r, s), (t, u) = x.as_integer_ratio(), y.as_integer_ratio(), z.as_integer_ratio()
        if numerator := p * r * u + t * q * s:
            return round_ratio(numerator, q * s * u, type_, mode)
        if math.copysign(1, x) * math.copysign(1, y) == math.copysign(1, z):
            return z  # Two zeros of one sign.
        return -0.0 if mode == DOWN else 0.0

    if (type_ == DOUBLE and mode != NEAREST) or a.size < _FEW:
        return _on_each(one, a, b, c)
    a, b, c = np.broadcast_arrays(a, b, c)
    low, high = _around_wide_sum(a, b, c) if type_ == DOUBLE else _around_sum(a, b, c)
    result = narrow(low, type_, mode)  # It will do if the numbers on either side of the sum round alike.
    is_close = (result != narrow(high, type_, mode)) | (result == 0) | np.isinf(low) | np.isinf(high)
    result[is_close] = _on_each(one, a[is_close], b[is_close], c[is_close])
    return result


def _around_sum(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The product of narrower numbers is exact as a double."""
    total = a * b + c
    return np.nextafter(total, -np.inf), np.nextafter(total, np.inf)


def _around_wide_sum(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The doubles nearest to a bound below and a bound above. Most machines have a wider type to find those with."""
    product = a.astype(np.longdouble) * b
    total = product + c
    error = (abs(product) + abs(total)) * (2 * np.finfo(np.longdouble).eps) + np.finfo(np.longdouble).tiny
    return (total - error).astype(np.float64), (total + error).astype(np.float64)


def add(a: Array, b: Array, type_: FloatType, mode: str) -> Array:
    return fma(a, np.ones_like(a), b, type_, mode)


def multiply(a: Array, b: Array, type_: FloatType, mode: str) -> Array:
    return fma(a, b, np.copysign(0.0, a * b), type_, mode)


def divide(a: Array, b: Array, type_: FloatType, mode: str) -> Array:
    def one(x: float, y: float, special: float) -> float:
        if not (x and y and math.isfinite(x) and math.isfinite(y)):
            return special
        (p, q), (r, s) = x.as_integer_ratio(), y.as_integer_ratio()
        return round_ratio(p * s if r > 0 else -p * s, q * abs(r), type_, mode)

    return _on_each(one, a, b, a / b)


def square_root(a: Array, type_: FloatType, mode: str) -> Array:
    def one(x: float, special: float) -> float:
        if not 0 < x < math.inf:
            return special
        p, q = x.as_integer_ratio()
        scaled = p * q << 128
        root = math.isqrt(scaled)  # Far more bits than any format has; one more says that it is inexact.
        sticky = 0 if root * root == scaled else 1
        return round_ratio(2 * root + sticky, q << 65, type_, mode)

    return _on_each(one, a, np.sqrt(a))
