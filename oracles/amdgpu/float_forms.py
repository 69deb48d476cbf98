"""Vector instructions on floats. What hardware approximates is rounded correctly, as LLVM's sequences allow for."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from oracles.amdgpu.floats import F16, F32, FORMATS, Format
from oracles.amdgpu.forms import MASK, Form, row, same
from oracles.amdgpu.integer_forms import extended, limits_of
from oracles.emulation import ieee, libm
from oracles.emulation.ieee import Words

Compute = Callable[..., Words]
FLOAT = "(f16|f32|f64)"
_ARITHMETIC: dict[str, Compute] = {
    "add": operator.add,
    "sub": operator.sub,
    "subrev": lambda a, b: b - a,
    "mul": operator.mul,
}
_ROUNDINGS: dict[str, Compute] = {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "rndne": np.rint}
_APPROXIMATE: dict[str, Compute] = {
    "rcp": lambda a: 1 / a,
    "rcp_iflag": lambda a: 1 / a,
    "rsq": lambda a: 1 / np.sqrt(a),
    "sqrt": np.sqrt,
    "exp": np.exp2,
    "log": np.log2,
    "sin": lambda turns: np.where(turns == 0, turns, libm.UNARY["sinpi"](2 * turns)),
    "cos": lambda turns: libm.UNARY["cospi"](2 * turns),
}
_RELATIONS: dict[str, Compute] = {
    **{name: getattr(operator, name) for name in ("lt", "eq", "le", "gt", "ge")},
    "lg": lambda a, b: (a < b) | (a > b),
    "u": lambda a, b: np.isnan(a) | np.isnan(b),
    "f": lambda a, b: np.zeros(len(a), bool),
}
_NEGATIONS = {f"n{name}": name for name in ("lt", "eq", "le", "gt", "ge", "lg")} | {"o": "u", "t": "f", "tru": "f"}


@row(rf"v_({'|'.join(_ARITHMETIC)})_{FLOAT}")
def _arithmetic(name: str, type_: str) -> Form:
    return same(type_, 2, _ARITHMETIC[name])


@row(rf"v_fma(c|ak|mk|)_{FLOAT}")
def _fused(variant: str, type_: str) -> Form:
    return same(type_, 3, FORMATS[type_].fma)._replace(accumulates=variant == "c")


@row(r"v_ma(c|dak|dmk|d|d_legacy)_(f16|f32)")
def _unfused(variant: str, type_: str) -> Form:
    format_ = FORMATS[type_]
    is_old = variant == "d_legacy" and format_ is F32

    def compute(a: Words, b: Words, c: Words) -> Words:
        product = format_.numbers(format_.flushed(format_.bits(_old_product(a, b) if is_old else a * b)))
        return product + c

    return same(type_, 3, compute)._replace(accumulates=variant == "c", flushes=True)


def _old_product(a: Words, b: Words) -> Words:
    """As in Direct3D 9, where zero times anything is zero."""
    return np.where((a == 0) | (b == 0), 0.0, a * b)


@row(r"v_(mul|fma|fmac)_legacy_f32")
def _old(name: str) -> Form:
    if name == "mul":
        return same("f32", 2, _old_product)
    form = same("f32", 3, lambda a, b, c: np.where((a == 0) | (b == 0), c, F32.fma(a, b, c)))
    return form._replace(accumulates=name == "fmac")


@row(rf"v_({'|'.join(_ROUNDINGS)})_{FLOAT}")
def _round(name: str, type_: str) -> Form:
    return same(type_, 1, _ROUNDINGS[name])


@row(rf"v_({'|'.join(_APPROXIMATE)})_{FLOAT}")
def _approximate(name: str, type_: str) -> Form:
    return same(type_, 1, _APPROXIMATE[name])._replace(flushes=type_ == "f32" and name not in ("sin", "cos"))


@row(rf"v_fract_{FLOAT}")
def _fraction(type_: str) -> Form:
    below_one = 1 - 0.5 ** (FORMATS[type_].fraction + 1)
    return same(type_, 1, lambda a: np.minimum(a - np.floor(a), below_one))


@row(rf"v_ldexp_{FLOAT}")
def _scale(type_: str) -> Form:
    most = 5000 if type_ == "f64" else 600
    return Form(
        type_, (type_, "i16" if type_ == "f16" else "i32"), lambda a, power: np.ldexp(a, power.clip(-most, most))
    )


@row(rf"v_frexp_mant_{FLOAT}")
def _mantissa(type_: str) -> Form:
    return same(type_, 1, lambda a: np.frexp(a)[0])


@row(rf"v_frexp_exp_(i16|i32)_{FLOAT}")
def _exponent(result: str, type_: str) -> Form:
    return Form(result, (type_,), lambda a: np.where(np.isfinite(a), np.frexp(a)[1], 0).astype(np.int64))


def extreme(format_: Format, name: str, a: Words, b: Words) -> Words:
    """On bits. `min` lets a signalling NaN win, `min_num` lets no NaN win, and `minimum` any. -0 is below +0."""
    rank_a, rank_b = (np.where(one & format_.sign, ~(one & format_.magnitude), one) for one in (a, b))
    chosen = np.where((rank_a < rank_b) == name.startswith("min"), a, b)
    a_is_nan, b_is_nan = format_.is_nan(a), format_.is_nan(b)
    if name.endswith("imum"):
        return np.where(a_is_nan, a | format_.quiet, np.where(b_is_nan, b | format_.quiet, chosen))
    chosen = np.where(a_is_nan, np.where(b_is_nan, a | format_.quiet, b), np.where(b_is_nan, a, chosen))
    if not name.endswith("_num"):
        for one, is_nan in ((b, b_is_nan), (a, a_is_nan)):
            chosen = np.where(is_nan & (one & format_.quiet == 0), one | format_.quiet, chosen)
    return chosen


@row(rf"v_((?:min|max)(?:imum)?)(3|(?:min|max)(?:imum)?|)(_num|)_{FLOAT}")
def _extremes(first: str, second: str, number: str, type_: str) -> Form:
    inner = partial(extreme, FORMATS[type_], first + number)
    outer = inner if second == "3" else partial(extreme, FORMATS[type_], second + number)
    return same(type_.upper(), 3, lambda a, b, c: outer(inner(a, b), c)) if second else same(type_.upper(), 2, inner)


@row(r"v_med3(_num|)_(f16|f32)")
def _median(number: str, type_: str) -> Form:
    format_ = FORMATS[type_]
    least, most = (partial(extreme, format_, name + number) for name in ("min", "max"))

    def compute(a: Words, b: Words, c: Words) -> Words:
        x, y, top = map(format_.numbers, (a, b, most(most(a, b), c)))
        middle = np.where(top == x, most(b, c), np.where(top == y, most(a, c), most(a, b)))
        return np.where(format_.is_nan(a) | format_.is_nan(b) | format_.is_nan(c), least(least(a, b), c), middle)

    return same(type_.upper(), 3, compute)


def _to_integer(numbers: Words, type_: str) -> Words:
    return np.where(np.isnan(numbers), 0, numbers.clip(*limits_of(type_))).astype(np.int64)


@row(r"v_cvt_([fiu](?:16|32)|f64)_([fiu](?:16|32)|f64)")
def _convert(result: str, source: str) -> Form:
    if result[0] != "f" and source[0] == "f":
        return Form(result, (source,), partial(_to_integer, type_=result))
    return Form(result, (source,), lambda a: a.astype(np.float64) if result[0] == "f" else a)


@row(r"v_cvt_(flr|rpi)_i32_f32")
def _convert_rounded(name: str) -> Form:
    return Form("i32", ("f32",), lambda a: _to_integer(np.floor(a + 0.5 * (name == "rpi")), "i32"))


@row(r"v_cvt_f32_ubyte([0-3])")
def _convert_byte(index: str) -> Form:
    return Form("f32", ("u32",), lambda a: (a >> 8 * int(index) & 0xFF).astype(np.float64))


@row(r"v_cvt_off_f32_i4")
def _convert_offset() -> Form:
    return Form("f32", ("u32",), lambda a: extended(a, 4) / 16)


@row(r"v_cvt_hi_f32_f16")
def _convert_high_half() -> Form:
    """Only the scalar ALU has it."""
    return Form("f32", ("u32",), lambda a: F16.numbers(a >> 16))


@row(r"v_cvt_pk_u8_f32")
def _convert_into_byte() -> Form:
    def compute(a: Words, index: Words, old: Words) -> Words:
        start = 8 * (index & 3)
        word: Words = old & ~(0xFF << start) | _to_integer(np.rint(a), "u8") << start
        return word

    return Form("u32", ("f32", "u32", "u32"), compute)


@row(r"v_cvt_pk_([iu]16)_f32")
def _convert_two_to_integers(type_: str) -> Form:
    return Form(
        "u32", ("f32", "f32"), lambda low, high: _to_integer(low, type_) & 0xFFFF | _to_integer(high, type_) << 16
    )


@row(r"v_cvt_pk(rtz|)_(b?f16)_f32")
def _convert_two(toward_zero: str, type_: str) -> Form:
    def compute(*both: Words) -> Words:
        low, high = (ieee.pack(one, type_, "rz" if toward_zero else "rn").astype(np.int64) for one in both)
        return low | high << 16

    return Form("2F16" if type_ == "f16" else "u32", ("f32", "f32"), compute)


@row(r"v_pack_b32_f16")
def _pack() -> Form:
    return Form("u32", ("F16", "F16"), lambda low, high: low | high << 16)


@row(rf"v_cmpx?_({'|'.join(_RELATIONS | _NEGATIONS)})_{FLOAT}")
def _compare(relation: str, type_: str) -> Form:
    holds = _RELATIONS[_NEGATIONS.get(relation, relation)]
    return Form(MASK, (type_, type_), holds if relation in _RELATIONS else lambda a, b: ~holds(a, b))


@row(rf"v_cmpx?_class_{FLOAT}")
def _classify(type_: str) -> Form:
    format_ = FORMATS[type_]
    starts = 1, 1 << format_.fraction, format_.infinity  # Of the subnormals, the normals and infinity.

    def compute(bits: Words, classes: Words) -> Words:
        rank = np.searchsorted(starts, bits & format_.magnitude, side="right")
        number = np.where(bits & format_.sign, 5 - rank, 6 + rank)
        found: Words = classes >> np.where(format_.is_nan(bits), bits & format_.quiet != 0, number) & 1 != 0
        return found

    return Form(MASK, (f"B{type_[1:]}", "u16" if format_ is F16 else "u32"), compute)
