"""Vectors of any length and element: shuffles, variable indices, reductions and bitcasts."""

from __future__ import annotations

from generators.builder import Builder, is_integer, is_real
from generators.conversions import shuffle
from generators.families.floats import fast_math
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.backends.targets import NVPTX
from warpsmith.ir.model import Filler, Value
from warpsmith.ir.types import I32, I64, Type, VectorType, integer, length, mangled, scalar, width

FAMILY = Family("vectors")
INTEGER_REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
_FLOAT_REDUCTIONS = ("fadd", "fmul", "fmin", "fmax", "fminimum", "fmaximum")


def _vector(b: Builder) -> Value:
    return b.source(
        lambda type_: isinstance(type_, VectorType), lambda dice: b.palette.vector(dice, scalar(b.palette.leaf(dice)))
    )


def _by_intrinsic(b: Builder, value: Value) -> Value:
    """The vector reversed, a slice of it, or the vector with a slice replaced."""
    count, way = length(value.type), b.dice.below(3)
    if way == 0 and b.kernel.has("llvm.vector.reverse"):
        return b.intrinsic("llvm.vector.reverse", value)
    part = VectorType(b.dice.between(1, max(count // 2, 1)), scalar(value.type))
    start = number(I64, part.count * b.dice.below(count // part.count))
    if way == 1:
        return b.call(f"llvm.vector.extract.{mangled(part)}.{mangled(value.type)}", part, value, start)
    name = f"llvm.vector.insert.{mangled(value.type)}.{mangled(part)}"
    return b.call(name, value.type, value, b.operand(part), start)


@FAMILY.feature(3)
def permute(b: Builder) -> None:
    dice, value = b.dice, _vector(b)
    if b.target is NVPTX and dice.chance(0.15):
        b.offer(_by_intrinsic(b, value))
        return
    count = length(value.type)
    alone = dice.chance(0.4)
    reach = count if alone else 2 * count
    size = dice.choice(
        (count, count, max(count // 2, 1), min(2 * count, 64), length(b.palette.vector(dice, scalar(value.type))))
    )
    start, stride = dice.below(reach), dice.choice((1, 0, 2, -1))
    regular = dice.chance(0.5)  # Slices, splats, reversals and interleavings have lowerings of their own.
    picks = [
        (start + at * stride) % reach if regular else dice.below(reach)
        for at in range(min(size, 2048 // width(value.type)))
    ]
    b.offer(shuffle(b, value, Filler(value.type, "poison") if alone else b.operand(value.type), picks))


@FAMILY.feature(3)
def extract(b: Builder) -> None:
    value = _vector(b)
    for _ in range(b.dice.between(1, 2)):
        b.offer(b.emit("extractelement", scalar(value.type), value, b.index(length(value.type))))


@FAMILY.feature(2)
def insert(b: Builder) -> None:
    value = _vector(b)
    b.offer(b.emit("insertelement", value.type, value, b.operand(scalar(value.type)), b.index(length(value.type))))


@FAMILY.feature(1)
def assemble(b: Builder) -> None:
    type_ = VectorType(b.dice.choice((2, 4, 3)), scalar(b.palette.leaf(b.dice)))
    value: Value = Filler(type_, "poison")
    for at in range(type_.count):
        value = b.emit("insertelement", type_, value, b.operand(type_.element), number(I32, at))
    b.offer(value)


@FAMILY.feature(2, targets=KERNELS)
def reduce(b: Builder) -> None:
    value = _vector(b)
    element = scalar(value.type)
    if is_integer(element):
        b.offer(b.call(f"llvm.vector.reduce.{b.dice.choice(INTEGER_REDUCTIONS)}.{mangled(value.type)}", element, value))
    elif is_real(element):
        op = b.dice.choice([op for op in _FLOAT_REDUCTIONS if b.kernel.has(f"llvm.vector.reduce.{op}")])
        start = [b.operand(element)] if op in ("fadd", "fmul") else []
        b.offer(b.call(f"llvm.vector.reduce.{op}.{mangled(value.type)}", element, *start, value, flags=fast_math(b)))


@FAMILY.feature(3)
def reinterpret(b: Builder) -> None:
    value = _vector(b) if b.dice.chance(0.7) else b.scalar_integer()
    bits = length(value.type) * width(value.type)
    options: list[Type] = [
        VectorType(bits // width(one), one)
        for one in b.palette.scalars
        if bits % width(one) == 0 and bits <= 64 * width(one)
    ]
    if bits <= 256:
        options += [integer(bits)] * 2
    choices = [type_ for type_ in options if type_ != value.type]
    b.offer(b.emit("bitcast", b.dice.choice(choices), value) if choices else value)
