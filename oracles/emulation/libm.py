"""The functions of C's math library and of its GPU kin, on doubles."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from oracles.emulation.ieee import Words


def _each(function: Callable[..., float], at_edge: Callable[..., Words]) -> Callable[..., Words]:
    """Python's function, and `at_edge` where that raises for a pole, an overflow or a bad operand."""

    def one(*numbers: float) -> float:
        try:
            return function(*numbers)
        except (ValueError, OverflowError):
            return float(at_edge(*map(np.float64, numbers)))

    return lambda *numbers: np.frompyfunc(one, len(numbers), 1)(*numbers).astype(np.float64)


def quarter_turns(x: Words, lead: int) -> Words:
    """sin(pi * x), `lead` quarters of a turn later."""
    quarters = np.rint(2 * np.fmod(x, 2))
    angle, quadrant = math.pi * (np.fmod(x, 2) - quarters / 2), (quarters + lead) % 4
    wave = np.where(quadrant % 2 == 0, np.sin(angle), np.cos(angle))
    answer: Words = np.where(quadrant < 2, wave, -wave)
    return answer


_QUANTILE = _each(NormalDist().inv_cdf, lambda p: np.log(p) - np.log(1 - p))
_ERF, _ERFC = _each(math.erf, np.sign), _each(math.erfc, np.sign)


def _erfinv(x: Words) -> Words:
    series = x * math.sqrt(math.pi) / 2
    y = np.where(abs(x) < 2**-20, series, np.copysign(_QUANTILE((1 - abs(x)) / 2), x) / math.sqrt(2))
    return np.where(abs(x) < 0.5, y + (x - _ERF(y)) * np.exp(y * y) * math.sqrt(math.pi) / 2, y)


def _round(x: Words) -> Words:
    return np.where(abs(np.modf(x)[0]) < 0.5, np.trunc(x), np.copysign(np.ceil(abs(x)), x))


# The correctly rounded result, or nearly, which is one of those that the library may give.
UNARY: dict[str, Callable[..., Words]] = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt")},
    **{name + h: getattr(np, name + h) for name in ("sin", "cos", "tan") for h in ("", "h")},
    **{f"a{name}{h}": getattr(np, f"arc{name}{h}") for name in ("sin", "cos", "tan") for h in ("", "h")},
    "exp10": lambda x: np.power(10.0, x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "sinpi": lambda x: quarter_turns(x, 0),
    "cospi": lambda x: quarter_turns(x, 1),
    "erf": _ERF,
    "erfc": _ERFC,
    "erfinv": _erfinv,
    "erfcinv": lambda x: _QUANTILE(x / 2) / -math.sqrt(2),
    "normcdf": lambda x: _ERFC(x / -math.sqrt(2)) / 2,
    "normcdfinv": _QUANTILE,
    "tgamma": _each(math.gamma, lambda x: np.where(x < -0.5, np.nan, x * np.inf if x else 1 / x)),
    "lgamma": _each(math.lgamma, lambda x: np.array(np.inf)),
    "round": _round,
    "logb": lambda x: np.where(x * 0 == 0, np.where(x == 0, -np.inf, np.frexp(x)[1] - 1), abs(x)),
}
BINARY: dict[str, Callable[..., Words]] = {
    "pow": np.power,
    "atan2": np.arctan2,
    "hypot": np.hypot,
    "fmod": np.fmod,
    "copysign": np.copysign,
    "rhypot": lambda x, y: 1 / np.hypot(x, y),
    "remainder": _each(math.remainder, np.fmod),
    "fdim": lambda x, y: np.where(y >= x, 0.0, x - y),
}
WITH_AN_INTEGER: dict[str, Callable[..., Words]] = {
    **dict.fromkeys(("ldexp", "scalbn"), lambda x, power: np.ldexp(x, np.clip(power, -5000, 5000))),
    "powi": np.power,
}
# What each returns, and what it stores through each pointer.
SEVERAL: dict[str, Callable[[Words], tuple[Words | None, ...]]] = {
    "sincos": lambda x: (None, np.sin(x), np.cos(x)),
    "sincospi": lambda x: (None, quarter_turns(x, 0), quarter_turns(x, 1)),
    "frexp": np.frexp,
    "modf": np.modf,
}
