"""Integers of odd and large widths. This family puts them in the palette, so every other one uses them."""

from __future__ import annotations

from generators import functions
from generators.builder import Builder
from generators.families.integers import divide, shift_amount
from generators.family import KERNELS, Family
from generators.kernel import MOST_PARAMETERS
from warpsmith.ir.model import Value
from warpsmith.ir.types import Type, width

FAMILY = Family("wide", KERNELS)


def _unusual(b: Builder) -> Type:
    return b.dice.choice(
        [type_ for type_ in b.palette.integers if width(type_) not in (1, 8, 16, 32, 64)] or b.palette.integers
    )


def _value(b: Builder) -> Value:
    return b.variable(_unusual(b))


@FAMILY.feature(4)
def arithmetic(b: Builder) -> None:
    value, way = _value(b), b.dice.below(6)
    if way == 5:
        b.offer(divide(b, value))
    elif way == 4:
        b.offer(b.binary(b.dice.choice(("shl", "lshr", "ashr")), value, shift_amount(b, value)))
    else:
        b.offer(b.binary(("add", "sub", "mul", "xor")[way], value, b.operand(value.type)))


@FAMILY.feature(2)
def across_calls(b: Builder) -> None:
    type_ = _unusual(b)
    if b.dice.chance(0.4) and len(b.kernel.arguments) < MOST_PARAMETERS:
        b.offer(b.argument(type_, b.kernel.data(b.dice, type_, 1)))
    else:
        functions.call_with(b, lambda inner: inner.offer(inner.fresh(type_)))


@FAMILY.feature(2)
def resize(b: Builder) -> None:
    b.offer(b.resize(b.scalar_integer(), _unusual(b), b.dice.choice(("zext", "sext"))))
