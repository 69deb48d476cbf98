"""Conversions to and from the formats that have no arithmetic: tf32, and those of 8 bits or fewer (PTX ISA 5.2.3)."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from oracles.emulation import ieee
from oracles.ptx.float_forms import finished
from oracles.ptx.forms import Form, Options, Words, row

_SMALL = "e4m3|e5m2|e2m3|e3m2|e2m1"
_BEYOND = {"e4m3": [np.nan], "e5m2": [np.inf, np.nan, np.nan, np.nan]}  # What the last codes stand for.
_CUT = (1 << 13) - 1  # The bits that a float has and a tf32 lacks.


@cache
def _sizes(name: str) -> Words:
    """The number for each code that has no sign."""
    exponent, fraction = int(name[1]), int(name[3])
    step, sizes = 2.0 ** (2 - 2 ** (exponent - 1) - fraction), [0.0]
    while len(sizes) < 1 << exponent + fraction:
        sizes.append(sizes[-1] + step * 2 ** max((len(sizes) - 1 >> fraction) - 1, 0))
    beyond = _BEYOND.get(name, [])
    return np.array(sizes[: len(sizes) - len(beyond)] + beyond)


def _to_pair(source: str, slot: int, encode: Callable[[Options, Words], Words]) -> Form:
    def from_two(options: Options, a: Words, b: Words) -> Words:
        high, low = (encode(options, ieee.unpack(words, source.removesuffix("x2"))) for words in (a, b))
        pair: Words = high << slot | low
        return pair

    if source == "f32":
        return Form((f"b{2 * slot}",), (source, source), from_two)
    return Form((f"b{2 * slot}",), (source,), lambda options, a: from_two(options, a >> 16, a & 0xFFFF))


def _from_pair(result: str, slot: int, decode: Callable[[Options, Words], Words]) -> Form:
    def compute(options: Options, a: Words) -> Words:
        pair: Words = decode(options, a >> slot) << 16 | decode(options, a & (1 << slot) - 1)
        return pair

    return Form((result,), (f"b{2 * slot}",), compute)


@row(f"cvt.rn(.relu)?.satfinite.({_SMALL})x2.(f32|f16x2|bf16x2)")
def _to_small(relu: str, name: str, source: str) -> Form:
    sign, finite = len(_sizes(name)), _sizes(name)[np.isfinite(_sizes(name))]
    middles = (finite[:-1] + finite[1:]) / 2

    def encode(options: Options, numbers: Words) -> Words:
        below, above = (np.searchsorted(middles, abs(numbers), side) for side in ("left", "right"))
        codes, nan = np.where(below % 2 == 0, below, above).astype(np.uint64), np.isnan(numbers)
        signed = np.where(np.signbit(numbers), 0 if relu else codes | sign, codes)
        signed = options.perturbed(signed, np.signbit(numbers) & (codes == 0) & bool(relu), sign)
        if name not in _BEYOND:
            return np.where(nan, len(finite) - 1, signed)
        return options.perturbed(np.where(nan, sign - 1, signed), nan, sign | 1 if name == "e5m2" else sign)

    return _to_pair(source, 4 if name == "e2m1" else 8, encode)


@row(f"cvt.rn(.relu)?.f16x2.({_SMALL})x2")
def _from_small(relu: str, name: str) -> Form:
    signed = np.concatenate([_sizes(name), -_sizes(name)])

    def decode(options: Options, codes: Words) -> Words:
        words = finished(options, signed[codes % len(signed)], "f16", clamp=relu)
        return options.perturbed(words, codes >= len(signed), 0xFFFF)  # The padding must be zero.

    return _from_pair("f16x2", 4 if name == "e2m1" else 8, decode)


@row("cvt.(rz|rp)(.satfinite)?.ue8m0x2.(f32|bf16x2)")
def _to_scale(mode: str, finite: str, source: str) -> Form:
    powers = 2.0 ** np.arange(-127, 128)

    def encode(options: Options, numbers: Words) -> Words:
        size = abs(numbers)
        codes = np.searchsorted(powers, size) if mode == "rp" else np.searchsorted(powers, size, "right") - 1
        is_over = (codes == 255) | np.isinf(size)
        codes = np.where(np.isnan(size) | is_over & (not finite), 255, np.clip(codes, 0, 254)).astype(np.uint64)
        return options.perturbed(codes, (numbers < powers[0]) | is_over & ~np.isnan(size) & (not finite), 0xFF)

    return _to_pair(source, 8, encode)


@row("cvt.rn.bf16x2.ue8m0x2")
def _from_scale() -> Form:
    powers = np.append(2.0 ** np.arange(-127, 128), np.nan)
    return _from_pair("bf16x2", 8, lambda options, codes: finished(options, powers[codes], "bf16"))


@row("cvt.(rna|rn|rz)(.relu)?(.satfinite)?.tf32.f32")
def _to_tf32(mode: str, relu: str, finite: str) -> Form:
    sign, infinity = ieee.sign_bit("f32"), ieee.infinity("f32")

    def compute(options: Options, a: Words) -> Words:
        size = a & sign - 1
        carry = 0 if mode == "rz" else _CUT // 2 + (size >> 13 & 1 if mode == "rn" else 1)
        rounded = np.minimum(size + carry, infinity - 1 if finite else infinity) >> 13 << 13
        words = finished(options, ieee.unpack(rounded | a & sign, "f32"), "f32", clamp=relu)
        return options.perturbed(np.where(size > infinity, sign - 1 ^ _CUT, words), size > infinity, 2 * sign - 1)

    return Form(("b32",), ("f32",), compute)
