"""Values that are the same in every lane, beside those that are not. AMDGPU has an ALU and registers for each kind."""

from __future__ import annotations

from generators.builder import PREDICATES, Builder
from generators.families import control, folds, integers
from generators.family import LARGE_SHARE, Family
from generators.numbers import number
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.model import Value
from warpsmith.ir.types import I1, I32, Type

FAMILY = Family("uniform", (AMDGPU,), LARGE_SHARE)


def _type(b: Builder) -> Type:
    return I1 if b.dice.chance(0.25) else b.palette.leaf(b.dice)


def _computed(b: Builder, type_: Type) -> Value:
    with b.scalar_code():
        b.body(2)
        value = b.operand(type_)
        b.use(value)
    return value


@FAMILY.feature(6)
def code(b: Builder) -> None:
    """A few records, of any family, on uniform inputs alone."""
    with b.scalar_code():
        b.dice.choice((integers.arithmetic, integers.comparison, folds.tested_result, folds.bit_field))(b)
        b.body(3)


@FAMILY.feature(3)
def beside_divergent(b: Builder) -> None:
    """An operand for the next record, which has others that differ between lanes."""
    b.offer(b.common(b.anything().type))


@FAMILY.feature(2)
def chosen_by_lane(b: Builder) -> None:
    """Uniform arms, which meet again under a condition that is not."""
    type_, condition = _type(b), b.condition()
    if b.dice.chance(0.3):
        b.offer(b.select(condition, _computed(b, type_), _computed(b, type_)))
    else:
        b.offer(control.diamond(b, condition, lambda: _computed(b, type_), lambda: _computed(b, type_)))


@FAMILY.feature(2)
def uniform_branch(b: Builder) -> None:
    """The other way round: a uniform condition, and arms that may differ between lanes."""
    type_ = _type(b)

    def arm() -> Value:
        b.body(2)
        return b.operand(type_)

    b.offer(control.diamond(b, _computed(b, I1), arm, arm))


@FAMILY.feature(3)
def out_of_a_divergent_loop(b: Builder) -> None:
    """Values that are uniform in each trip. Lanes leave after different trips, so after the loop they are not."""
    dice, type_, left = b.dice, b.dice.choice(b.palette.integers), list[Value]()

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        with b.scalar_code():
            mixed = b.binary(dice.choice(("add", "xor", "mul", "sub")), carried[0], b.resize(counter, type_))
            b.offer(mixed)
            b.body(2)
            left.append(b.compare(dice.choice(PREDICATES), mixed, b.operand(type_)))
            b.use(*left)
            return [b.variable(type_)]

    for value in (*control.loop(b, [b.common(type_)], step), *left):
        b.offer(value)


@FAMILY.feature(1)
def place_in_the_launch(b: Builder) -> None:
    """A block's id is uniform, and a thread's has a known range. Either may be so along an axis that has one place."""
    value: Value = b.register(b.dice.choice((b.target.block_id, b.target.thread_id)), b.dice.below(3))
    if b.dice.chance(0.5):
        value = b.binary(b.dice.choice(("lshr", "and", "udiv")), value, number(I32, b.dice.between(1, 8)))
    b.offer(value)
