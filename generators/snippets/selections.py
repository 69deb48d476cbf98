"""The few operations whose pairs and triples are enumerated densely."""

from __future__ import annotations

from generators.builder import Builder
from generators.snippets.operations import MIN_MAX, OPERATIONS, Kind, Operation, Use
from warpsmith.ir.model import DIVISIONS, Value

_INTEGER, _REAL, _TRUTH = Kind


def _any_of(name: str, takes: Kind, *names: str) -> Operation:
    """One that draws among those whose names start with one of these words."""
    options = [one for one in OPERATIONS if one.takes is takes and one.name.startswith(names)]

    def make(b: Builder, use: Use) -> Value | None:
        first = b.dice.below(len(options))
        usable = (
            one
            for one in options[first:] + options[:first]
            if b.kernel.has(one.needs) and (one.is_hlsl or not b.target.is_shader)
        )
        return next(filter(None, (one.make(b, use) for one in usable)), None)

    return options[0]._replace(name=name, make=make, needs="")


def _named(takes: Kind, names: str) -> list[Operation]:
    return [one for one in OPERATIONS if one.takes is takes and one.name in names.split(", ")]


_CASTS = [_any_of(name, _INTEGER, f"{name} ") for name in ("trunc", "zext", "sext")]
_REAL_CASTS = [_any_of(name, _REAL, f"{name} ") for name in ("fpext", "fptrunc")]
_TRUTH_CASTS = [_any_of(name, _TRUTH, f"{name} ") for name in ("zext", "sext")]
_ICMP, _FCMP = _any_of("icmp", _INTEGER, "icmp "), _any_of("fcmp", _REAL, "fcmp ")
_EQUALITY = _any_of("equality", _INTEGER, "icmp eq", "icmp ne")
_EXTREME = _any_of("extreme", _INTEGER, "smin", "smax", "umin", "umax")
_DIVISION = _any_of("division", _INTEGER, *DIVISIONS)._replace(flags=())
_SHIFTS = _named(_INTEGER, "shl, lshr, ashr")
_LOGIC = _named(_INTEGER, "and, or, xor, not")
_CHOICES = [one for one in _named(_TRUTH, "and, or, not, select") if one.gives is not _REAL]

# Those that most folds are about.
CORE: list[Operation] = [
    *_named(_INTEGER, "add, sub, mul, select, negate, in place ashr"),
    *_LOGIC,
    *_SHIFTS,
    *[*_CASTS, _ICMP] * 2,
    _EQUALITY,
    _EXTREME,
    _DIVISION,
    *_named(_REAL, "fadd, fsub, fmul, fdiv, fma, fneg, fabs, select, copysign"),
    *[*_REAL_CASTS, _FCMP] * 2,
    _any_of("extreme", _REAL, *MIN_MAX),
    *_named(_TRUTH, "and, or, xor, not, select"),
    *_TRUTH_CASTS * 2,
]

# Sets of operations that laws of algebra relate. A fold over three operations mostly stays inside one.
ALGEBRAS: dict[str, list[Operation]] = {
    "sums": _named(_INTEGER, "add, sub, mul, shl, not, negate"),
    "logic": [*_LOGIC, *_named(_INTEGER, "bitreverse, bswap, rotate fshl")],
    "shifts": [*_SHIFTS, *_CASTS, *_named(_INTEGER, "and, or, add")],
    "orders": [_ICMP, _EQUALITY, *_CHOICES, *_TRUTH_CASTS, *_named(_INTEGER, "sub, negate")],
    "tests of bits": [_EQUALITY, _TRUTH_CASTS[0], *_LOGIC, *_named(_INTEGER, "lshr, ctpop, ctlz False, fshl")],
    "quotients": [_DIVISION, _EQUALITY, *_named(_INTEGER, "shl, lshr, mul, high product zext, high product sext")],
    "float sums": [*_named(_REAL, "fadd, fsub, fmul, fma, fneg"), _REAL_CASTS[0]],
}
