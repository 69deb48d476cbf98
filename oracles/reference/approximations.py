"""Functions whose result is right within an error: LLVM's transcendental intrinsics, and the hardware's."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from oracles.reference import floats, intervals, softfloat
from oracles.reference.floats import flushed
from oracles.reference.lanes import Array, Lanes, each, either, ones, pick, signed
from oracles.reference.state import Semantics, State
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, FloatType, members, width

Error = Callable[..., Array | float]  # From the type, the true result and the operands. NaN if nothing is promised.
_NOMINAL = "nominal"  # A flag of our own on a call: it gives the correctly rounded result.
_OWN_ULPS = 4  # Of a double: how wrong the host's functions may be.


class Subnormals(Enum):
    KEPT = 0
    FLUSHED = 1
    EITHER = 2


class Function(NamedTuple):
    compute: Callable[..., Array]
    arity: int = 1
    is_monotonic: bool = True  # In each operand, on each side of zero.
    curvature: float = 0.0  # Of a wave, which is not monotonic: the most that its second derivative is.


def _each(function: Callable[[float], float], at_pole: float = math.inf) -> Callable[[Array], Array]:
    """A function of Python's, which raises where C's returns an infinity or a NaN."""

    def one(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.copysign(math.inf, x)
        except ValueError:
            return math.copysign(at_pole, x) if x == 0 else math.nan

    return lambda x: each(one, x).astype(np.float64)


def _sin_pi(x: Array) -> Array:
    whole = np.rint(x)
    answer: Array = np.sin(np.pi * np.where(whole % 2 == 0, x - whole, whole - x))
    return answer


def _cos_pi(x: Array) -> Array:
    return _sin_pi(np.where(np.rint(x) % 2 == 0, 1, -1) * (0.5 - abs(x - np.rint(x))))


def _inverse_normal(p: float) -> float:
    return math.copysign(math.inf, p - 0.5) if p in (0, 1) else NormalDist().inv_cdf(p)


def _inverse_erf(x: Array) -> Array:
    """From the normal distribution's, and a step of Newton's that restores what `1 - x` loses of a small `x`."""
    y = np.copysign(_each(_inverse_normal)((1 - abs(x)) / 2) / math.sqrt(2), x)
    return np.where(abs(x) < 0.5, y - (_each(math.erf)(y) - x) * math.sqrt(math.pi) / 2 * np.exp(y * y), y)


FUNCTIONS = {
    "div": Function(np.divide, 2),
    "rcp": Function(np.reciprocal),
    "sqrt": Function(np.sqrt),
    "rsqrt": Function(lambda x: 1 / np.sqrt(x)),
    "cbrt": Function(np.cbrt),
    "rcbrt": Function(lambda x: 1 / np.cbrt(x)),
    "hypot": Function(np.hypot, 2),
    "rhypot": Function(lambda x, y: 1 / np.hypot(x, y), 2),
    **{name: Function(getattr(np, name)) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")},
    "exp10": Function(lambda x: 10.0**x),
    "pow": Function(np.power, 2, is_monotonic=False),
    "sin": Function(np.sin, curvature=1),
    "cos": Function(np.cos, curvature=1),
    "sinpi": Function(_sin_pi, curvature=math.pi**2),
    "cospi": Function(_cos_pi, curvature=math.pi**2),
    "tan": Function(np.tan, is_monotonic=False),
    **{name: Function(getattr(np, name)) for name in ("sinh", "cosh", "tanh")},
    **{f"a{name}": Function(getattr(np, f"arc{name}")) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "atan2": Function(np.arctan2, 2),
    "erf": Function(_each(math.erf)),
    "erfc": Function(_each(math.erfc)),
    "erfinv": Function(_inverse_erf),
    "erfcinv": Function(lambda x: -_each(_inverse_normal)(x / 2) / math.sqrt(2)),
    "normcdf": Function(lambda x: _each(math.erfc)(-x / math.sqrt(2)) / 2),
    "normcdfinv": Function(_each(_inverse_normal)),
    "tgamma": Function(_each(math.gamma), is_monotonic=False),
    "lgamma": Function(lambda x: abs(x) * 0 + _each(math.lgamma)(x), is_monotonic=False),
}


def ulp(type_: FloatType, y: Array) -> Array:
    """At least the distance between the floats around `y`."""
    answer: Array = np.maximum(abs(y), floats.smallest_normal(type_)) * 2.0**-type_.fraction
    return answer


def ulps(count: float) -> Error:
    return lambda type_, y, *operands: count * ulp(type_, y)


def library_error(name: str) -> Error:
    """The LangRef says only "as libm does". OpenCL allows no function more than 16 ulps, and CUDA's stay below that."""
    if name == "lgamma":  # OpenCL has no bound for it, and CUDA has none near its zeros.
        return lambda type_, y, x: np.where(
            (x > 0) & (x < 1 / floats.smallest_normal(type_)), 16 * ulp(type_, abs(y) + 1), np.nan
        )
    if name == "normcdf":  # The host's rounding of x / sqrt(2) grows with the square.
        return lambda type_, y, x: 16 * ulp(type_, y) + np.minimum(x * x, 2000) * ulp(DOUBLE, y)
    return lambda type_, y, *operands: (2 if type_.bits == 16 else 16) * ulp(type_, y)


def rough_error(name: str) -> Error:
    """For `afn`, which has no bound: what holds for the hardware's instructions, alone or combined, with room."""

    def error(type_: FloatType, y: Array, *operands: Array) -> Array:
        scale, is_promised = abs(y), np.all([is_moderate(x, type_) for x in (y, *operands)], axis=0)
        if name.startswith(("sin", "cos", "tan", "log", "expm1")):  # Their error near a zero is absolute.
            scale = scale + 1 + (y * y if name == "tan" else 0)
        if name in ("sin", "cos", "tan"):
            is_promised &= (abs(operands[0]) <= 100 * math.pi) & (abs(y) < 256)
        if name == "pow":  # It may be exp2(y * log2(x)).
            scale, is_promised = scale * (1 + abs(operands[1]) / 256), is_promised & (operands[0] > 0)
        return np.where(is_promised, scale * max(2.0**-10, 2.0 ** (3 - type_.fraction)), np.nan)

    return error


def is_moderate(numbers: Array, type_: FloatType) -> Array:
    """Zero, or so far from the ends of the type's range that the reciprocal is a normal number too."""
    least = 4 * floats.smallest_normal(type_)
    answer: Array = (numbers == 0) | (abs(numbers) >= least) & (abs(numbers) <= 1 / least)
    return answer


def _at_a_point(function: Function, error: Error, subnormals: Subnormals) -> Semantics:
    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        type_, operands = floats.format_of(instruction.type), floats.operands_of(state, instruction, values)
        numbers = [one.numbers for one in operands]
        is_open = either(*[one.opaque for one in operands], np.array(not state.target.is_exact))
        if subnormals is Subnormals.FLUSHED:
            numbers = [flushed(x, type_) for x in numbers]
        elif subnormals is Subnormals.EITHER:
            is_open = either(is_open, *[(x != 0) & (flushed(x, type_) == 0) for x in numbers])
        y = function.compute(*numbers)
        if _NOMINAL in instruction.flags:
            y = flushed(y, type_) if subnormals is Subnormals.FLUSHED else y
            return floats.result_of(state, instruction, y, operands)
        margin = error(type_, y, *numbers) + _OWN_ULPS * ulp(DOUBLE, y)
        low, high = y - margin, y + margin
        if subnormals is Subnormals.FLUSHED:
            low, high = (flushed(softfloat.narrow(x, type_, way), type_) for x, way in ((low, "rm"), (high, "rp")))
        elif subnormals is Subnormals.EITHER:
            low, high = np.minimum(low, flushed(low, type_)), np.maximum(high, flushed(high, type_))
        near = intervals.between(low, high, type_, either(*[one.poison for one in operands]))
        # A NaN or an infinity is exact, wherever an ordinary result would have a bound.
        is_special = ~np.isfinite(y) | (abs(y) - margin > 2 * softfloat.greatest(type_))
        if (is_special := is_special & ~np.isnan(error(type_, np.ones_like(y), *numbers))).any():
            near = pick(is_special, floats.result_of(state, instruction._replace(flags=()), y, operands), near)
        if floats.may_flush(state, type_):
            is_open = either(is_open, (y != 0) & (abs(y) - margin <= floats.smallest_normal(type_)))
        near = near.blurred(either(is_open, *[one.signalling for one in operands]), ones(type_.bits))
        if floats.has_flag(instruction, "nsz") and function.arity > 1:  # As in atan2(0, -1).
            near = near.blurred(either(*[x == 0 for x in numbers]), ones(type_.bits))
        return floats.with_fast_math(state, instruction, near, operands) if instruction.flags else near

    return semantics


def approximate(function: Function, error: Error, subnormals: Subnormals = Subnormals.KEPT) -> Semantics:
    at_a_point = _at_a_point(function, error, subnormals)
    from_the_ends = intervals.monotonic(at_a_point)

    def wave(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        type_ = floats.format_of(instruction.type)
        low, high = intervals.ends(value, type_)
        bulge = function.curvature * (high - low) ** 2 / 4
        return intervals.widened(from_the_ends(state, instruction, value), type_, high > low, bulge)

    def power(state: State, instruction: Instruction, base: Lanes, exponent: Lanes) -> Lanes:
        """Of a base that may be negative, it is monotonic only while the exponent stays the same."""
        result: Lanes = from_the_ends(state, instruction, base, exponent)
        type_ = floats.format_of(instruction.type)
        return result.blurred(intervals.is_bounded(exponent) & (base.bits & type_.sign != 0), ones(type_.bits))

    if function.compute is np.power:
        return power
    if function.curvature:
        return wave
    return from_the_ends if function.is_monotonic else at_a_point


def from_a_library(name: str) -> Semantics:
    precise = approximate(FUNCTIONS[name], library_error(name), Subnormals.EITHER)
    rough = approximate(FUNCTIONS[name], rough_error(name), Subnormals.EITHER)

    def semantics(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
        is_rough = floats.has_flag(instruction, "afn") or floats.has_flag(instruction, "reassoc")
        result: Lanes = (rough if is_rough else precise)(state, instruction, *values)
        return result

    return semantics


def whole_power(state: State, instruction: Instruction, base: Lanes, exponent: Lanes) -> Lanes:
    """Multiplies in any order, and each rounding counts as often as its result is a factor."""
    type_ = floats.format_of(instruction.type)
    power = signed(exponent.bits, width(instruction.operands[2].type)).astype(np.float64)

    def error(type_: FloatType, y: Array, x: Array) -> Array:
        is_promised = is_moderate(y, type_) & (abs(power) < 2.0 ** (type_.fraction - 4)) & ((y != 0) | (x == 0))
        return np.where(is_promised, (abs(power) + 16) * ulp(type_, y), np.nan)

    semantics = approximate(Function(lambda x: x**power), error, Subnormals.EITHER)
    result: Lanes = semantics(state, instruction._replace(operands=instruction.operands[:2]), base)
    is_rough = np.array(floats.has_flag(instruction, "afn") and type_.bits == 16)
    return result.blurred(either(exponent.vague, is_rough), ones(type_.bits)).poisoned(exponent.poison)


def _both(first: Semantics, second: Semantics) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> tuple[Lanes, Lanes]:
        one = instruction._replace(type=members(instruction.type)[0])
        return first(state, one, value), second(state, one, value)

    return semantics


def _wave_error(type_: FloatType, y: Array, x: Array) -> Array:
    return np.select([abs(x) <= 2 * math.pi, abs(x) <= 100 * math.pi, ~np.isfinite(x)], [2**-20.5, 2**-14.7, 0], np.nan)


def _reciprocal_error(relative: float) -> Error:
    """A double's may be worked out from its upper word, which has 20 bits of fraction."""
    return lambda type_, y, x: abs(y) * (2.0**-18 if type_ == DOUBLE else relative) + ulp(type_, y * 0)


def _by_type(errors: dict[FloatType, Error]) -> Error:
    return lambda type_, *numbers: errors[type_](type_, *numbers) if type_ in errors else np.nan


def _relative(error: float) -> Error:
    return lambda type_, y, *operands: error * np.maximum(abs(y), floats.smallest_normal(type_)) + ulp(type_, y * 0)


def _absolute(error: float) -> Error:
    return lambda type_, y, *operands: error


# From the notes on each instruction in the PTX ISA. ex2's two ulps count from the correctly rounded result.
_PTX: dict[str, tuple[str, Error]] = {
    "ex2.approx": ("exp2", _by_type({FLOAT: ulps(2.5), HALF: _relative(2**-9.9), BFLOAT: _relative(2**-7)})),
    "lg2.approx": ("log2", _by_type({FLOAT: lambda type_, y, x: 2.0**-22 * np.maximum(abs(y), 1)})),
    "sin.approx": ("sin", _wave_error),
    "cos.approx": ("cos", _wave_error),
    "tanh.approx": (
        "tanh",
        _by_type({FLOAT: _relative(2**-11), HALF: _absolute(2**-10.987), BFLOAT: _absolute(2**-8)}),
    ),
    "sqrt.approx": ("sqrt", _relative(2**-23)),
    "rsqrt.approx": ("rsqrt", _reciprocal_error(2**-22.9)),
    "rcp.approx": ("rcp", _reciprocal_error(2**-23)),
    "div.full": ("div", ulps(2)),
    "div.approx": (
        "div",
        lambda type_, y, a, b: np.where((abs(b) >= 2.0**-126) & (abs(b) <= 2.0**126), 2 * ulp(type_, y), np.nan),
    ),
}


def _nvvm() -> dict[str, Semantics]:
    table: dict[str, Semantics] = {}
    for name, (function, error) in _PTX.items():
        for ftz, subnormals in (("", Subnormals.KEPT), (".ftz", Subnormals.FLUSHED)):
            semantics = approximate(FUNCTIONS[function], error, subnormals)
            table |= {f"llvm.nvvm.{name}{ftz}{kind}": semantics for kind in ("", ".f", ".d")}
    # The backend's options and the function's denormal mode say which square root this is.
    return table | {"llvm.nvvm.sqrt.f": approximate(FUNCTIONS["sqrt"], ulps(2), Subnormals.EITHER)}


def _amdgcn() -> dict[str, Semantics]:
    def error(type_: FloatType, y: Array, *operands: Array) -> Array:
        """The ISA has 1 ulp for a float, and 2**29 for a double."""
        return ulp(FLOAT, np.ones_like(y)) * 2 * abs(y) + ulp(type_, y) if type_ == DOUBLE else 2 * ulp(type_, y)

    def in_turns(type_: FloatType, y: Array, x: Array) -> Array:
        return np.where(abs(x) <= 256, max(2.0**-10, 2.0**-type_.fraction), np.nan)

    def fast_division(type_: FloatType, y: Array, a: Array, b: Array) -> Array:
        return np.where(is_moderate(b, type_) & is_moderate(y, type_), 2.5 * ulp(type_, y), np.nan)

    functions = {"rcp": "rcp", "rsq": "rsqrt", "sqrt": "sqrt", "exp2": "exp2", "log": "log2"}
    rows: dict[str, tuple[Function, Error]] = {name: (FUNCTIONS[meaning], error) for name, meaning in functions.items()}
    rows["sin"] = Function(lambda x: _sin_pi(2 * x), curvature=4 * math.pi**2), in_turns
    rows["cos"] = Function(lambda x: _cos_pi(2 * x), curvature=4 * math.pi**2), in_turns
    rows["tanh"] = FUNCTIONS["tanh"], rough_error("tanh")
    rows["fdiv.fast"] = FUNCTIONS["div"], fast_division
    return {f"llvm.amdgcn.{name}": approximate(*row, Subnormals.EITHER) for name, row in rows.items()}


_GENERIC = (
    *("exp", "exp2", "exp10", "log", "log2", "log10", "pow"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
)
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{name}": from_a_library(name) for name in _GENERIC},
    "llvm.powi": whole_power,
    "llvm.sincos": _both(from_a_library("sin"), from_a_library("cos")),
    "llvm.sincospi": _both(from_a_library("sinpi"), from_a_library("cospi")),
    **_nvvm(),
    **_amdgcn(),
}


def nominal(instruction: Instruction) -> Instruction:
    """If it calls one of these intrinsics: the same, but rounded correctly, which is one of its right results."""
    is_approximate = instruction.callee.rpartition(".")[0] in INTRINSICS or instruction.callee in INTRINSICS
    return instruction._replace(flags=(*instruction.flags, _NOMINAL)) if is_approximate else instruction
