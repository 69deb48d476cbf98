"""Divergent branches, switches and loops, with phis of any type. Loops end by construction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from generators.builder import Builder
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.ir.model import Constant, Value
from warpsmith.ir.types import I32, VOID, width

FAMILY = Family("control")
_MOST_TRIPS = 4


def diamond(b: Builder, condition: Value, first: Callable[[], Value], second: Callable[[], Value]) -> Value:
    """A phi of what two arms compute."""
    labels, join = (b.new_label(), b.new_label()), b.new_label()
    b.branch(condition, *labels)
    arms = [arm(b, label, make, join) for label, make in zip(labels, (first, second), strict=True)]
    b.start(join)
    return b.phi(*arms).value


def arm(b: Builder, label: str, make: Callable[[], Value], join: str) -> tuple[Value, str]:
    b.start(label)
    with b.scope():
        value = make()
        b.use(value)
    return value, b.jump(join)


@contextmanager
def only_if(b: Builder, condition: Value) -> Iterator[None]:
    inside, after = b.new_label(), b.new_label()
    b.branch(condition, inside, after)
    b.start(inside)
    with b.scope():
        yield
    b.jump(after)
    b.start(after)


def loop(
    b: Builder, initial: list[Value], step: Callable[[Value, list[Value]], list[Value]], most: int = _MOST_TRIPS
) -> list[Value]:
    """Runs `step` on a counter and the carried values, 1 to `most` times, and returns their last values."""
    dice = b.dice
    type_, divergent = dice.choice(b.counter_types), dice.chance(0.6)
    last = b.fresh(type_, most) if divergent else number(type_, dice.below(most))
    head, after = b.new_label(), b.new_label()
    before = b.jump(head)
    b.start(head)
    counter, *carried = [b.phi((value, before)) for value in (number(type_, 0), *initial)]
    with b.scope(uniform=not divergent):
        results = step(counter.value, [phi.value for phi in carried])
        b.use(*results)
    following = b.binary("add", counter.value, 1, *dice.some(("nuw", "nsw"), 0.5))
    latch = b.branch(b.compare(dice.choice(("ult", "ne", "slt")), counter.value, last), head, after)
    for phi, value in zip((counter, *carried), (following, *results), strict=True):
        phi.add(value, latch)
    b.start(after)
    return results


def _computed(b: Builder, like: Value) -> Callable[[], Value]:
    def make() -> Value:
        b.body(2)
        return b.operand(like.type)

    return make


@FAMILY.feature(3)
def if_else(b: Builder) -> None:
    value = b.anything()
    b.offer(
        diamond(b, b.condition(), _computed(b, value), (lambda: value) if b.dice.chance(0.4) else _computed(b, value))
    )


def _ruled_out(b: Builder) -> None:
    """An input whose range the compiler is told of: by an assumption, or by a path that is unreachable."""
    type_ = b.dice.choice(b.palette.integers)
    below = min(b.dice.choice((2, 5, 32, 128, 256, 1 << 16, 1 << 31)), (1 << width(type_)) - 1)
    value = b.fresh(type_, below)
    holds = b.compare("ult", value, below)
    if b.dice.chance(0.5):
        b.call("llvm.assume", VOID, holds)
    else:
        onward, never = b.new_label(), b.new_label()
        b.branch(holds, onward, never)
        b.start(never)
        if b.dice.chance(0.5):  # As a failed assertion does.
            b.call("llvm.trap", VOID)
        b.emit("unreachable", VOID)
        b.start(onward)
    b.offer(value)


@FAMILY.feature(2)
def if_then(b: Builder) -> None:
    if not b.target.is_shader and b.dice.chance(0.3):
        _ruled_out(b)
    value, condition = b.anything(), b.condition()
    inside, join = b.new_label(), b.new_label()
    skipping = b.branch(condition, *(inside, join)[:: b.dice.choice((1, -1))])
    taken = arm(b, inside, _computed(b, value), join)
    b.start(join)
    b.offer(b.phi(taken, (value, skipping)).value)


@FAMILY.feature(3)
def counted_loop(b: Builder) -> None:
    def step(counter: Value, carried: list[Value]) -> list[Value]:
        for value in (counter, *carried):
            b.offer(value)
        b.use(counter)
        b.body()
        swapped = len(carried) == 2 and carried[0].type == carried[1].type and b.dice.chance(0.5)
        return carried[::-1] if swapped else [b.variable(value.type) for value in carried]

    for result in loop(b, [b.anything() for _ in range(b.dice.between(1, 2))], step):
        b.offer(result)


@FAMILY.feature(1)
def loop_with_break(b: Builder) -> None:
    done, exits = b.new_label(), []

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        b.offer(carried[0])
        b.uniform = False
        b.body(2)
        early, going_on = b.operand(carried[0].type), b.new_label()
        exits.append((early, b.branch(b.condition(), done, going_on)))
        b.start(going_on)
        b.body(1)
        return [b.variable(carried[0].type)]

    was_uniform = b.uniform
    (last,) = loop(b, [b.anything()], step)
    finished = b.jump(done)
    b.start(done)
    b.uniform = was_uniform
    b.offer(b.phi((last, finished), *exits).value)


@FAMILY.feature(1, targets=KERNELS)
def irreducible_loop(b: Builder) -> None:
    """Two blocks that branch to each other, entered at either."""
    value, fuel, condition = b.anything(), b.fresh(I32, _MOST_TRIPS), b.condition()
    labels, done = (b.new_label(), b.new_label()), b.new_label()
    before = b.branch(condition, *labels)
    halves = []
    for label, other in zip(labels, labels[::-1], strict=True):
        b.start(label)
        phis = b.phi((value, before)), b.phi((fuel, before))
        with b.scope():
            b.offer(phis[0].value)
            result = _computed(b, value)()
            b.use(result)
        left = b.binary("sub", phis[1].value, 1)
        halves.append((phis, (result, left), b.branch(b.compare("slt", left, 0), done, other)))
    for (phis, _, _), (_, values, label) in zip(halves, halves[::-1], strict=True):
        for phi, incoming in zip(phis, values, strict=True):
            phi.add(incoming, label)
    b.start(done)
    b.offer(b.phi(*[(values[0], label) for _, values, label in halves]).value)


@FAMILY.feature(2)
def switch(b: Builder) -> None:
    dice, value, dense = b.dice, b.anything(), b.dice.chance(0.6)
    key = b.fresh(dice.choice(b.palette.integers), 8 if dense else 0) if b.careful or dense else b.scalar_integer()
    start, count = dice.below(3), dice.between(1, 7)
    cases = [
        Constant(key.type, (start + at) % (1 << width(key.type))) if dense else b.constant(key.type)
        for at in range(count)
    ]
    cases = list(dict.fromkeys(cases))
    labels, join = [b.new_label() for _ in range(dice.between(2, 5))], b.new_label()
    targets = (labels[0], *[labels[(at + 1) % len(labels)] for at in range(len(cases))])
    b.emit("switch", VOID, key, *cases, labels=targets)
    makers = (_computed(b, value), lambda: value, lambda: b.constant(value.type))
    arms = [arm(b, label, makers[min(at, 2)], join) for at, label in enumerate(dict.fromkeys(targets))]
    b.start(join)
    b.offer(b.phi(*arms).value)


@FAMILY.feature(1)
def early_return(b: Builder) -> None:
    if not b.is_outermost:  # Only here is it known what to return, and that no barrier lies ahead.
        if_then(b)
        return
    leaving, staying = b.new_label(), b.new_label()
    b.branch(b.binary("and", b.condition(), b.compare("eq", b.fresh(I32, 3), 1)), leaving, staying)
    b.start(leaving)
    with b.scope():
        b.observe(b.anything())
    b.emit("ret", VOID)
    b.start(staying)
    b.uniform = False
