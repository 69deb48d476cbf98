"""Short vectors that fill a register or one wide access. Backends treat each such shape as a case of its own."""

from __future__ import annotations

from generators import functions, regions
from generators.builder import Builder, is_integer
from generators.conversions import shuffle
from generators.families import floats, integers, memory, vectors
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.ir.model import Composite, Filler, Value
from warpsmith.ir.types import I8, I16, I32, I64, Type, VectorType, shaped, width

FAMILY = Family("packed", KERNELS)
_BITS = (16, 32, 32, 64, 128, 128, 256)
_ON_ANY = (integers.selection, integers.freeze, vectors.permute, vectors.extract, vectors.insert, vectors.reinterpret)
_ON_INTEGERS = (
    integers.arithmetic,
    integers.shift,
    integers.division,
    integers.comparison,
    integers.resize,
    integers.min_max_saturate,
    integers.bit_counts,
    integers.funnel_shift,
    floats.from_integer,
)
_ON_FLOATS = (
    floats.arithmetic,
    floats.unary,
    floats.min_max_copysign,
    floats.multiply_add,
    floats.comparison,
    floats.change_format,
    floats.to_integer,
)


def _shape(b: Builder) -> VectorType:
    element = b.dice.choice((I8, I8, I16, I32, *[one for one in b.palette.all_floats if width(one) < 64]))
    return VectorType(max(b.dice.choice(_BITS) // width(element), 2), element)


def _value(b: Builder) -> Value:
    return b.source(lambda type_: isinstance(type_, VectorType), lambda _: _shape(b))


@FAMILY.feature(5)
def operation(b: Builder) -> None:
    """Other families' operations. They mostly take the newest value of their kind, which is this one."""
    value = _value(b)
    b.offer(value)
    b.dice.choice((*_ON_ANY, *(_ON_INTEGERS if is_integer(value.type) else _ON_FLOATS)))(b)


@FAMILY.feature(3)
def passed(b: Builder) -> None:
    """As a parameter of the kernel, or to and from a function."""
    functions.pass_input(b, _shape(b), 0.5)


@FAMILY.feature(3)
def converted_in_memory(b: Builder) -> None:
    """An extending load or a truncating store, in any space."""
    type_ = _shape(b)
    elements: tuple[Type, ...] = (I16, I32, I64) if is_integer(type_) else b.palette.all_floats
    other = shaped(type_, b.dice.choice([one for one in elements if width(one) > width(type_)]))
    memory.access_as(b, regions.keep(b, regions.anywhere(b, type_)), other)


@FAMILY.feature(2)
def assembled(b: Builder) -> None:
    """A vector of constants and variables with some lanes left undefined. A shuffle then drops those lanes."""
    dice, type_ = b.dice, _shape(b)
    gaps = dice.some(range(1, type_.count), 0.25)
    gap = Filler(type_.element, dice.choice(("poison", "undef")))
    value: Value = Composite(
        type_, tuple(gap if at in gaps else b.constant(type_.element) for at in range(type_.count))
    )
    kept = [at for at in range(type_.count) if at not in gaps]
    for at in dice.some(kept, 0.5)[:4]:
        value = b.emit("insertelement", type_, value, b.variable(type_.element), number(I32, at))
    if is_integer(type_):
        value = b.binary(dice.choice(("add", "xor", "and", "or", "sub")), value, b.variable(type_))
    picks = [at if at in kept else dice.choice(kept) for at in range(type_.count)]
    b.offer(shuffle(b, value, Filler(type_, "poison"), picks))
