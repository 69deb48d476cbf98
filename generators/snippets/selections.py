"""The few operations whose pairs and triples are enumerated densely."""

from __future__ import annotations

from collections.abc import Callable

from generators.builder import Builder
from generators.families.floats import MIN_MAX
from generators.numbers import number, real
from generators.snippets.edges import Role
from generators.snippets.operations import OPERATIONS, Kind, Operation, Use
from warpsmith.ir.model import DIVISIONS, Value
from warpsmith.ir.types import I1, shaped, width

_INTEGER, _REAL, _TRUTH = Kind


def _any_of(name: str, takes: Kind, *names: str) -> Operation:
    """One that draws among those whose names start with one of these words."""
    options = [one for one in OPERATIONS if one.takes is takes and one.name.startswith(names)]

    def make(b: Builder, use: Use) -> Value | None:
        first = b.dice.below(len(options))
        usable = (one for one in options[first:] + options[:first] if b.kernel.has(one.needs) and one.is_for(b.target))
        return next(filter(None, (one.make(b, use) for one in usable)), None)

    return options[0]._replace(name=name, make=make, needs="")


def _named(takes: Kind, names: str) -> list[Operation]:
    return [one for one in OPERATIONS if one.takes is takes and one.name in names.split(", ")]


def _with(name: str, constant: Callable[[int, int], int] | None, is_first: bool = False) -> Operation:
    """An operation whose other operand is a constant of the width and the snippet's place, or else the same value."""
    (operation,) = _named(_INTEGER, name)

    def make(b: Builder, use: Use) -> Value | None:
        (value,) = use.operands
        bits = width(value.type)
        other = number(value.type, constant(bits, use.k % bits)) if constant else value
        return operation.make(b, use._replace(operands=(other, value) if is_first else (value, other)))

    return operation._replace(roles=(Role.AMOUNT if is_first else Role.ANY,), make=make)


def _choice(name: str, arm: Callable[[Builder, Use], Value]) -> Operation:
    """A select between a value and what an operation leaves alone, or makes of that value."""

    def make(b: Builder, use: Use) -> Value:
        value, condition = use.operands
        arms = value, arm(b, use)
        return b.select(condition, *arms[:: b.dice.choice((1, -1))])

    return Operation(name, _INTEGER, _INTEGER, (Role.ANY, Role.CONDITION), make, commutes=True)


# Operations with the one constant that makes them an idiom.
_DOUBLED, _STEPS = _with("add", None), [_with("add", lambda bits, k: 1), _with("add", lambda bits, k: -1)]
_SIGNS = [_with(op, lambda bits, k: bits - 1) for op in ("lshr", "ashr")]
_ONE_BIT, _POWER = _with("and", lambda bits, k: 1 << k), _with("shl", lambda bits, k: 1, is_first=True)
_LOW_BIT = _with("and", lambda bits, k: 1)
_IS_WIDTH = _with("lshr", lambda bits, k: bits.bit_length() - 1)  # Of a count of bits.
_ZERO_TESTS = [_with(f"icmp {one}", lambda bits, k: 0) for one in ("eq", "ne")]
_SIGN_TESTS = [_with("icmp slt", lambda bits, k: 0), _with("icmp sgt", lambda bits, k: -1)]
_OR_IDENTITY = _choice("or identity", lambda b, use: number(use.operands[0].type, b.dice.choice((0, 0, 1, -1))))
_OR_NEGATED = _choice("or negated", lambda b, use: b.binary("sub", number(use.operands[0].type, 0), use.operands[0]))

_CASTS = [_any_of(name, _INTEGER, f"{name} ") for name in ("trunc", "zext", "sext")]
_REAL_CASTS = [_any_of(name, _REAL, f"{name} ") for name in ("fpext", "fptrunc")]
_TRUTH_CASTS = [_any_of(name, _TRUTH, f"{name} ") for name in ("zext", "sext")]
_ICMP, _FCMP = _any_of("icmp", _INTEGER, "icmp "), _any_of("fcmp", _REAL, "fcmp ")
_EQUALITY = _any_of("equality", _INTEGER, "icmp eq", "icmp ne")
_EXTREME = _any_of("extreme", _INTEGER, "smin", "smax", "umin", "umax")
_DIVISION = _any_of("division", _INTEGER, *DIVISIONS)._replace(flags=())
_DIVISIONS = _named(_INTEGER, ", ".join(DIVISIONS))
_SHIFTS = _named(_INTEGER, "shl, lshr, ashr")
_LOGIC = _named(_INTEGER, "and, or, xor, not")
_CHOICES = [one for one in _named(_TRUTH, "and, or, not, select") if one.gives is not _REAL]


def _by_sign(b: Builder, use: Use) -> Value:
    """A select between a value and its negation, by the sign of the running value or of that value itself."""
    tested, other = use.operands
    chosen, zero = b.dice.choice((tested, other, other)), real(tested.type, b.dice.choice((0.0, 0.0, -0.0)))
    predicate = b.dice.choice("ou") + b.dice.choice(("lt", "gt", "le", "ge"))
    test = b.emit("fcmp", shaped(tested.type, I1), tested, zero, predicate=predicate, flags=use.flags)
    arms = chosen, b.emit("fneg", chosen.type, chosen)
    return b.emit("select", chosen.type, test, *arms[:: b.dice.choice((1, -1))], flags=use.flags)


_BY_SIGN = _named(_REAL, "copysign")[0]._replace(name="by sign", make=_by_sign, is_hlsl=True)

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
    "sums": [*_named(_INTEGER, "add, sub, mul, shl, not, negate"), *_STEPS],
    "signs": [
        *_SIGNS,
        *_SIGN_TESTS,
        *_CHOICES[3:],
        *_TRUTH_CASTS,
        *_named(_INTEGER, "add, sub, xor, or, not"),
        _DOUBLED,
    ],
    "choices": [_OR_IDENTITY, _OR_NEGATED, *_named(_INTEGER, "add, sub, mul"), *_STEPS],
    "logic": [*_LOGIC, *_named(_INTEGER, "bitreverse, bswap, rotate fshl")],
    "shifts": [*_SHIFTS, *_CASTS, *_named(_INTEGER, "and, or, add")],
    "orders": [_ICMP, _EQUALITY, *_CHOICES, *_TRUTH_CASTS, *_named(_INTEGER, "sub, negate")],
    "tests of bits": [
        *(*_ZERO_TESTS, _TRUTH_CASTS[0], _ONE_BIT, _LOW_BIT, _POWER, _IS_WIDTH, *_LOGIC),
        *_named(_INTEGER, "lshr, ctpop, ctlz False, rotate fshl"),
    ],
    "quotients": [*_DIVISIONS, _ZERO_TESTS[0], _POWER, *_named(_INTEGER, "lshr, high product zext")],
    "float sums": [*_named(_REAL, "fadd, fsub, fmul, fma, fneg"), _REAL_CASTS[0]],
    "float signs": [*_named(_REAL, "fmul, fsub, fdiv, fneg, fabs, copysign"), *[_BY_SIGN] * 2],
}
