"""Integers of odd and large widths. This family puts them in the palette, so every other one uses them."""

from __future__ import annotations

from generators import functions
from generators.builder import Builder
from generators.families.integers import divide, shift_amount
from generators.family import KERNELS, Family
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
    functions.pass_input(b, _unusual(b), 0.4)


@FAMILY.feature(2)
def resize(b: Builder) -> None:
    b.offer(b.resize(b.scalar_integer(), _unusual(b), b.dice.choice(("zext", "sext"))))
