"""i1 in memory, in every address space and through read-only loads, and i1 as ordinary data."""

from __future__ import annotations

from generators import regions
from generators.builder import PREDICATES, Builder
from generators.conversions import cast
from generators.families.control import only_if
from generators.families.integers import flags_for
from generators.family import KERNELS, LARGE_SHARE, Family
from warpsmith.ir.model import Value
from warpsmith.ir.types import I1, I32, shaped

FAMILY = Family("i1", share=LARGE_SHARE)


def _compute_with(b: Builder, bit: Value) -> None:
    """Extends it and goes on for a few steps, since folds look through the extension to the load."""
    dice = b.dice
    value = b.resize(bit, shaped(bit.type, dice.choice(b.palette.integers)), dice.choice(("zext", "sext")))
    for _ in range(dice.below(4)):
        op = dice.choice(("add", "and", "sub", "xor", "mul", "or"))
        value = b.binary(
            op, value, b.operand(value.type) if dice.chance(0.3) else b.constant(value.type, 8), *flags_for(b, op)
        )
    if dice.chance(0.4):  # If only low bits are needed, the kind of extension no longer matters.
        value = b.binary("and", value, dice.choice((1, 1, 3)))
    b.offer(value)


@FAMILY.feature(3, targets=KERNELS)
def load(b: Builder) -> None:
    _compute_with(b, regions.read(b, regions.some_handle(b, I1)))


@FAMILY.feature(3, targets=KERNELS)
def read_only_load(b: Builder) -> None:
    handle = regions.keep(b, regions.buffer(b, I1, regions.count_for(b, I1), writable=False))
    _compute_with(b, regions.read(b, handle))


@FAMILY.feature(2, targets=KERNELS)
def store(b: Builder) -> None:
    handle = regions.some_handle(b, I1, writable=True)
    b.store(b.constant(I1) if b.dice.chance(0.2) else b.condition(), *regions.place(b, handle))
    regions.touch(handle)


@FAMILY.feature(3)
def logic(b: Builder) -> None:
    dice, first = b.dice, b.condition()
    second = b.operand(I1) if dice.chance(0.3) else b.condition()
    way = dice.below(4)
    if way == 0:
        result: Value = b.binary(dice.choice(("and", "or", "xor", "add", "sub", "mul")), first, second)
    elif way == 1:
        result = b.select(first, second, b.operand(I1))
    elif way == 2:
        result = b.intrinsic(
            f"llvm.{dice.choice(('umin', 'smax', 'umax', 'smin', 'uadd.sat', 'ssub.sat'))}", first, second
        )
    else:
        result = b.compare(dice.choice(PREDICATES), first, second)
    if dice.chance(0.3) and not b.careful:
        with only_if(b, result):
            b.observe(b.operand(I32))
    else:
        b.offer(result)


@FAMILY.feature(1)
def as_number(b: Builder) -> None:
    bit = b.condition()
    if b.dice.chance(0.5):
        b.offer(cast(b, b.dice, bit, b.dice.choice(b.palette.floats)) or bit)
    else:
        _compute_with(b, bit)


@FAMILY.feature(1, targets=KERNELS)
def from_float(b: Builder) -> None:
    type_, signed = b.palette.real(b.dice), b.dice.chance(0.5)
    value = b.fresh(type_, 2)
    b.offer(
        b.emit("fptosi" if signed else "fptoui", shaped(type_, I1), b.emit("fneg", type_, value) if signed else value)
    )


@FAMILY.feature(1, targets=KERNELS)
def parameter(b: Builder) -> None:
    extension = b.dice.choice(((), ("zeroext",), ("signext",)))
    _compute_with(b, b.argument(I1, b.kernel.data(b.dice, I1, 1), extension))
