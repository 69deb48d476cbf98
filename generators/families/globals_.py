"""Global variables with initializers of any type, addresses and constant expressions among them."""

from __future__ import annotations

from dataclasses import replace

from generators import regions
from generators.builder import Builder, Handle
from generators.family import KERNELS, Family
from generators.numbers import expression, number
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Composite, Value
from warpsmith.ir.types import I8, I32, I64, PTR, ArrayType, StructType, VectorType, space_of

FAMILY = Family("globals", KERNELS)


def _space(b: Builder) -> int:
    return b.dice.choice((b.target.global_space, b.target.constant_space, b.target.global_space, GENERIC))


def _table(b: Builder) -> Handle:
    element = b.palette.aggregate(b.dice) if b.dice.chance(0.4) else b.palette.any(b.dice)
    return regions.keep(b, regions.table(b, element, regions.count_for(b, element), _space(b)))


def _inside(b: Builder, handle: Handle) -> Handle:
    """A later element, by a constant expression, and perhaps in the generic space."""
    skipped, address = b.dice.below(handle.count), handle.address
    if skipped:
        address = expression("getelementptr", address.type, address, number(I64, skipped), subject=handle.element)
    if space_of(address.type) != GENERIC and b.dice.chance(0.5):
        address = expression("addrspacecast", PTR, address)
    align = common_alignment(handle.align, skipped * b.layout.size(handle.element))
    return replace(handle, address=address, count=handle.count - skipped, align=align)


def _through_variable(b: Builder, value: Value) -> Value:
    """Puts a constant in a new variable, alone or among others, and loads it back."""
    dice = b.dice
    shape, at = dice.below(4), 0
    initializer = value
    if shape in (1, 2):
        at, type_ = dice.below(2), (ArrayType if shape == 1 or dice.chance(0.7) else VectorType)(2, value.type)
        other = b.constant(value.type)
        initializer = Composite(type_, (other, value) if at else (value, other))
    elif shape == 3:
        before, after = (b.constant(dice.choice((I32, I8, I64, b.palette.leaf(dice)))) for _ in range(2))
        at = 1
        initializer = Composite(
            StructType([before.type, value.type, after.type], dice.chance(0.3)), (before, value, after)
        )
    variable = regions.define(b, initializer.type, initializer, _space(b))
    offset = b.layout.offsets(initializer.type)[at] if shape else 0
    return b.load(value.type, b.offset(variable.address, offset), common_alignment(variable.align, offset))


@FAMILY.feature(5)
def initialized(b: Builder) -> None:
    handle = _table(b)
    for _ in range(b.dice.between(1, 2)):
        regions.access(b, handle)


@FAMILY.feature(1)
def constant_address(b: Builder) -> None:
    regions.access(b, regions.keep(b, _inside(b, _table(b))))


@FAMILY.feature(2)
def holding_address(b: Builder) -> None:
    handle = _inside(b, _table(b))
    regions.access(b, regions.keep(b, replace(handle, address=_through_variable(b, handle.address))))


@FAMILY.feature(2)
def holding_integer_address(b: Builder) -> None:
    """An address as an integer, perhaps with a constant added. Its distance from the address is known."""
    base = expression("ptrtoint", I64, _inside(b, _table(b)).address)
    moved = expression("add", I64, base, number(I64, b.dice.between(0, 24) - 8)) if b.dice.chance(0.7) else base
    b.offer(b.binary("sub", _through_variable(b, moved), base))
