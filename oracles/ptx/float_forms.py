"""Floating-point arithmetic and conversions (PTX ISA 9.7.3, 9.7.4 and cvt)."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oracles.emulation import ieee
from oracles.ptx.forms import MASKS, Form, Options, Words, paired, row, same, value_of, words_of
from oracles.ptx.syntax import TYPE_BITS

FLOAT = "f16|bf16|f32|f64"
_TYPE = f".({FLOAT})(x2)?"
_ROUNDING = "(?:.(r[nzmp]))"
_ANY_INTEGER = "[us](?:8|16|32|64)"
_WHOLE = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}
_RECENT_PRODUCTS = 64


def numbers_of(words: Words, type_: str, ftz: str) -> Words:
    return ieee.unpack(ieee.flush(words, type_) if ftz else words, type_)


def finished(options: Options, numbers: Words, type_: str, mode: str = "", ftz: str = "", clamp: str = "") -> Words:
    """Rounds, clamps and flushes a result."""
    negative_zero = (numbers == 0) & np.signbit(numbers) if clamp else False
    if clamp == ".sat":
        numbers = np.where(numbers > 0, np.minimum(numbers, 1.0), 0.0)
    elif clamp == ".relu":
        numbers = np.where(numbers <= 0, 0.0, numbers)
    words = ieee.pack(numbers, type_, mode or "rn")
    if ftz:
        words = ieee.flush(words, type_)
    if options.guess:  # The ISA fixes neither the bits of a NaN, nor the sign that clamping leaves on -0.
        payload = (1 << ieee.FRACTION_BITS[type_] - 1) - 1
        words = options.perturbed(words, np.isnan(numbers), ieee.sign_bit(type_) | payload)
        words = options.perturbed(words, negative_zero, ieee.sign_bit(type_))
    return words


def _form(
    type_: str, twice: str, count: int, compute: Callable[..., Words], mode: str, ftz: str, clamp: str = ""
) -> Form:
    """`compute` takes the options and the sources' numbers."""

    def run(options: Options, *sources: Words) -> Words:
        numbers = compute(options, *[numbers_of(words, type_, ftz) for words in sources])
        return finished(options, numbers, type_, mode, ftz, clamp)

    form = Form((type_,), (type_,) * count, run)
    return paired(form, type_ + twice) if twice else form


def _maybe_fused(options: Options, a: Words, b: Words, type_: str) -> Words:
    """A sum with no rounding suffix may absorb the unsuffixed multiply that made either term."""
    is_fused, left, right, addend = np.zeros(len(a), bool), a, a, a
    for term, other in ((a, b), (b, a)) if options.liberty == 1 else ((b, a), (a, b)):
        for kind, x, y, product in options.products:
            if kind == type_ and (matches := abs(term) == abs(product)).any():
                factor = np.where(np.signbit(term) == np.signbit(product), x, -x)
                left, right, addend = np.where(matches, (factor, y, other), (left, right, addend))
                is_fused |= matches
    return np.where(is_fused, ieee.fused(left, right, addend, type_, "rn"), a + b) if is_fused.any() else a + b


@row(f"(add|sub){_ROUNDING}?(.ftz)?(.sat)?{_TYPE}")
def _add(op: str, mode: str, ftz: str, sat: str, type_: str, twice: str) -> Form:
    def compute(options: Options, a: Words, b: Words) -> Words:
        b = -b if op == "sub" else b
        if options.liberty and not mode:
            return _maybe_fused(options, a, b, type_)
        return ieee.added(a, b, type_, mode or "rn")

    return _form(type_, twice, 2, compute, mode, ftz, sat)


@row(f"mul{_ROUNDING}?(.ftz)?(.sat)?{_TYPE}")
def _multiply(mode: str, ftz: str, sat: str, type_: str, twice: str) -> Form:
    def compute(options: Options, a: Words, b: Words) -> Words:
        if options.liberty and not mode:
            options.products.append((type_, a, b, ieee.unpack(ieee.pack(a * b, type_), type_)))
            del options.products[:-_RECENT_PRODUCTS]
        return ieee.multiplied(a, b, type_, mode or "rn")

    return _form(type_, twice, 2, compute, mode, ftz, sat)


@row(f"(?:fma|mad){_ROUNDING}(.ftz)?(.sat|.relu)?{_TYPE}")
def _fma(mode: str, ftz: str, clamp: str, type_: str, twice: str) -> Form | None:
    if TYPE_BITS[type_] == 16 and mode != "rn":  # Not in the ISA. ptxas takes some, and hardware gives no fma for them.
        return None
    return _form(type_, twice, 3, lambda options, a, b, c: ieee.fused(a, b, c, type_, mode), mode, ftz, clamp)


@row(f"(add|sub|fma){_ROUNDING}?(.sat)?.f32.(f16|bf16)")
def _mixed(op: str, mode: str, sat: str, narrow: str) -> Form:
    """All sources but the last are narrow, and are widened first (PTX ISA 9.7.5)."""

    def compute(options: Options, *sources: Words) -> Words:
        factors, term = [ieee.unpack(words, narrow) for words in sources[:-1]], ieee.unpack(sources[-1], "f32")
        other = factors[1] if op == "fma" else np.ones_like(term)
        total = ieee.fused(factors[0], other, -term if op == "sub" else term, "f32", mode or "rn")
        return finished(options, total, "f32", mode, "", sat)

    return Form(("f32",), (narrow,) * (2 if op == "fma" else 1) + ("f32",), compute)


@row(f"(div|rcp|sqrt){_ROUNDING}(.ftz)?.(f32|f64)")
def _divide(op: str, mode: str, ftz: str, type_: str) -> Form:
    def compute(options: Options, *sources: Words) -> Words:
        if op == "sqrt":
            return ieee.rooted(sources[0], type_, mode)
        return ieee.divided(sources[0] if op == "div" else np.ones_like(sources[0]), sources[-1], type_, mode)

    # The ISA has .ftz for f32 alone. ptxas takes it on rcp.f64, where hardware ignores it.
    return _form(type_, "", 2 if op == "div" else 1, compute, mode, ftz if type_ == "f32" else "")


_APPROXIMATED: dict[str, Callable[..., Words]] = {
    "div": np.divide,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}


@row(f"({'|'.join(_APPROXIMATED)}).(?:approx|full)(.ftz)?{_TYPE}")
def _approximate(op: str, ftz: str, type_: str, twice: str) -> Form:
    """The ISA only bounds these. The correctly rounded result is one that it allows, but hardware has its own."""
    near = _form(type_, twice, 2 if op == "div" else 1, lambda options, *sources: _APPROXIMATED[op](*sources), "", ftz)

    def compute(options: Options, *sources: Words) -> Any:
        if not options.liberty:
            return near.compute(options, *sources)
        return options.perturbed(near.compute(Options(), *sources), True, MASKS["b64"])

    return near._replace(compute=compute)


@row(f"(abs|neg)(.ftz)?{_TYPE}")
def _sign(op: str, ftz: str, type_: str, twice: str) -> Form:
    return _form(type_, twice, 1, lambda options, a: abs(a) if op == "abs" else -a, "", ftz)


@row("copysign.(f32|f64)")
def _copysign(type_: str) -> Form:
    sign = ieee.sign_bit(type_)
    return same(type_, 2, lambda a, b: a & sign | b & sign - 1)


@row(f"(min|max)(.ftz)?(.NaN)?(.xorsign.abs)?{_TYPE}")
def _extreme(op: str, ftz: str, keeps_nan: str, xorsign: str, type_: str, twice: str) -> Form:
    def compute(options: Options, *sources: Words) -> Words:
        result = sources[0]
        for b in sources[1:]:  # From sm_100 there may be three.
            a, negative = result, np.signbit(result) != np.signbit(b)
            a, b = (abs(a), abs(b)) if xorsign else (a, b)  # noqa: PLW2901
            result = np.minimum(a, b) if op == "min" else np.maximum(a, b)
            if not keeps_nan:  # Not numpy's fmin, whose answer for a signalling NaN depends on the array's length.
                result = np.where(np.isnan(a), b, np.where(np.isnan(b), a, result))
            zeros = -(-a - b) if op == "min" else a + b
            result = np.where((a == 0) & (b == 0), zeros, result)
            result = np.where(negative, -result, result) if xorsign else result
        return result

    return _form(type_, twice, 2, compute, "", ftz)


@row("testp.(finite|infinite|number|notanumber|normal|subnormal).(f32|f64)")
def _test(property_: str, type_: str) -> Form:
    def compute(options: Options, a: Words) -> Words:
        size, top = a & ieee.sign_bit(type_) - 1, ieee.infinity(type_)
        subnormal = (size != 0) & (size & top == 0)
        answers = {"finite": size < top, "infinite": size == top, "number": size <= top, "notanumber": size > top}
        answers |= {"normal": (size < top) & ~subnormal, "subnormal": subnormal}  # Zero counts as normal.
        answer: Words = answers[property_]
        return answer

    return Form(("pred",), (type_,), compute)


def _range_of(type_: str) -> tuple[int, int]:
    return (0, MASKS[type_]) if type_[0] == "u" else (-(MASKS[type_] // 2) - 1, MASKS[type_] // 2)


def _clamped(numbers: Words, type_: str) -> Words:
    low, high = _range_of(type_)
    return np.array([int(min(max(number, low), high)) for number in numbers.tolist()], object)


@row(f"cvt(.sat)?.({_ANY_INTEGER}).({_ANY_INTEGER})")
def _resize(sat: str, result: str, source: str) -> Form:
    return Form(
        (result,), (source,), lambda options, a: _clamped(value_of(a, source), result) if sat else value_of(a, source)
    )


@row(f"cvt.(r[nzmp]i)(.ftz)?(?:.sat)?.({_ANY_INTEGER}).({FLOAT})")
def _to_integer(mode: str, ftz: str, result: str, source: str) -> Form:
    from_nan = 1 << TYPE_BITS[result] - 1 if 64 in (TYPE_BITS[source], TYPE_BITS[result]) else 0

    def compute(options: Options, a: Words) -> Words:
        whole = _WHOLE[mode](numbers_of(a, source, ftz))
        nan = np.isnan(whole)
        return np.where(nan, np.uint64(from_nan), words_of(_clamped(np.where(nan, 0.0, whole), result)))

    return Form((result,), (source,), compute)


@row(f"cvt{_ROUNDING}(?:.ftz)?(.sat)?.({FLOAT}).({_ANY_INTEGER})")
def _from_integer(mode: str, sat: str, result: str, source: str) -> Form:
    def compute(options: Options, a: Words) -> Words:
        return finished(options, ieee.from_integers(value_of(a, source), result, mode), result, mode, "", sat)

    return Form((result,), (source,), compute)


@row(f"cvt(?:.(r[nzmp]i?))?(.ftz)?(.sat|.relu)?(.satfinite)?.({FLOAT})(x2)?.({FLOAT})")
def _reformat(mode: str, ftz: str, clamp: str, finite: str, result: str, twice: str, source: str) -> Form | None:
    if finite and (ftz or mode not in ("rn", "rz") or source != "f32" or TYPE_BITS[result] != 16):
        return None
    # .ftz is about f32 alone. Against the ISA, hardware does not flush the input of a conversion to f16.
    flush_source = ftz if source == "f32" and result != "f16" else ""
    flush_result = ftz if result == "f32" else ""

    def compute(options: Options, a: Words) -> Words:
        numbers = numbers_of(a, source, flush_source)
        if finite:
            greatest = ieee.unpack(np.array([ieee.infinity(result) - 1], np.uint64), result)
            numbers = np.clip(numbers, -greatest, greatest)
        if mode in _WHOLE:
            return finished(options, _WHOLE[mode](numbers), result, "", flush_result, clamp)
        return finished(options, numbers, result, mode, flush_result, clamp)

    if twice:
        return Form(
            (result + twice,), (source, source), lambda options, a, b: compute(options, a) << 16 | compute(options, b)
        )
    return Form((result,), (source,), compute)
