"""The three instructions around a division's Newton steps.

The guides' pseudocode for the first two gives wrong quotients. These rules are those that AMD checked on gfx1100 and
gfx1201 for its rocjitsu emulator.
"""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from oracles.amdgpu.floats import F16, F32, FORMATS
from oracles.amdgpu.forms import MASK, Form, row
from oracles.emulation.ieee import Words


@row(r"v_div_scale_(f32|f64)")
def _scale(type_: str) -> Form:
    format_ = FORMATS[type_]
    power, apart, huge, tiny = (64, 96, 253, 24) if format_ is F32 else (128, 768, 2045, 53)

    def compute(value: Words, denominator: Words, numerator: Words) -> tuple[Words, Words]:
        """The value is one of the other two."""
        d, n = format_.exponent(denominator), format_.exponent(numerator)
        cases = [n - d >= apart, d == 0, (d >= huge) & (n - d <= -apart), d >= huge, n - d <= -apart, n <= tiny]
        below, above = np.select(cases, [1, 1, -1, -1, 0, 1]), np.select(cases, [0, 1, 0, -1, 1, 1])
        scaled = np.ldexp(format_.numbers(value), power * np.where(value == denominator, below, above))
        has_zero = (denominator & format_.magnitude == 0) | (numerator & format_.magnitude == 0)
        return format_.bits(np.where(has_zero, np.nan, scaled)), below != above

    return Form(type_.upper(), (type_.upper(),) * 3, compute, has_carry=True)


def _scaled_exactly(a: float, b: float, c: float, power: int) -> float:
    exact = (Fraction(a) * Fraction(b) + Fraction(c)) * Fraction(2) ** power
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


@row(r"v_div_fmas_(f32|f64)")
def _fused_and_scaled(type_: str) -> Form:
    format_ = FORMATS[type_]
    power = 64 if format_ is F32 else 128

    def compute(x: Words, y: Words, z: Words, is_scaled: Words) -> Words:
        """It rounds once, after scaling."""
        a, b, c = map(format_.numbers, (x, y, z))
        powers = np.where(is_scaled, np.where(abs(c) >= 2, power, -power), 0)
        total = format_.fma(a, b, c)
        result: Words = np.ldexp(total, powers)
        for at in () if format_ is F32 else np.flatnonzero(is_scaled & np.isfinite(total) & (total != 0)):
            result[at] = _scaled_exactly(a[at], b[at], c[at], int(powers[at]))
        return result

    return Form(type_, (f"B{type_[1:]}",) * 3 + (MASK,), compute)


@row(r"v_div_fixup(?:_legacy)?_(f16|f32|f64)")
def _fix_up(type_: str) -> Form:
    format_ = FORMATS[type_]
    vanishing = -100 if format_ is F16 else -150 if format_ is F32 else -1075  # No halves are so far apart.

    def compute(quotient: Words, denominator: Words, numerator: Words) -> Words:
        d, n, q = map(format_.numbers, (denominator, numerator, quotient))
        vanishes = format_.exponent(numerator) - format_.exponent(denominator) < vanishing
        magnitude = np.where(vanishes, 0.0, np.where(np.isnan(q), np.inf, abs(q)))
        is_regular = np.isfinite(d) & np.isfinite(n) & (d != 0) & (n != 0)
        return np.where(is_regular, np.where((denominator ^ numerator) & format_.sign, -magnitude, magnitude), n / d)

    return Form(type_, (type_.upper(),) * 3, compute)
