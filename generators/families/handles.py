"""Pointers that may lead to different buffers, in different address spaces: selects, phis and spills."""

from __future__ import annotations

from dataclasses import replace

from generators import functions, regions
from generators.builder import Builder, Handle
from generators.families.control import diamond, loop, only_if
from generators.family import KERNELS, LARGE_SHARE, Family
from generators.numbers import number
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Constant, Filler, Value
from warpsmith.ir.types import I1, I32, ArrayType, StructType, VectorType, space_of

FAMILY = Family("handles", KERNELS, share=LARGE_SHARE)


def _pair(b: Builder) -> list[Handle]:
    first = regions.some_handle(b)
    second = b.find_handle(lambda other: other.element == first.element and other.address != first.address)
    if not second or b.dice.chance(0.4):
        second = regions.keep(b, regions.anywhere(b, first.element))
    return regions.common(b, [first, second])


def used(b: Builder, handle: Handle) -> None:
    regions.access(b, regions.keep(b, handle))


def either(b: Builder, condition: Value, first: Value, second: Value) -> Value:
    """A select or a phi. An arm may pass through a phi of its own, as in code that is not simplified yet."""

    def relayed(value: Value) -> Value:
        if not b.dice.chance(0.25):
            return value
        before = b.jump(label := b.new_label())
        b.start(label)
        return b.phi((value, before)).value

    first, second = relayed(first), relayed(second)
    return (
        diamond(b, condition, lambda: first, lambda: second)
        if b.dice.chance(0.5)
        else b.select(condition, first, second)
    )


@FAMILY.feature(4)
def select(b: Builder) -> None:
    pair = _pair(b)
    used(b, regions.merged(b.select(b.condition(), pair[0].address, pair[1].address), pair))


@FAMILY.feature(3)
def phi(b: Builder) -> None:
    pair = _pair(b)

    def first() -> Value:
        b.body(1)
        return pair[0].address

    used(b, regions.merged(diamond(b, b.condition(), first, lambda: pair[1].address), pair))


@FAMILY.feature(2)
def cast(b: Builder) -> None:
    used(b, regions.recast(b, regions.some_handle(b)))


@FAMILY.feature(1)
def advanced(b: Builder) -> None:
    handle = regions.some_handle(b)
    skipped = b.dice.below(handle.count)
    address, align = regions.place(b, handle, b.index(skipped + 1))
    used(b, replace(handle, address=address, count=handle.count - skipped, align=align))


@FAMILY.feature(3)
def missing_arm(b: Builder) -> None:
    """null, poison or undef on one arm, which is not used on that path."""
    dice, handle = b.dice, regions.some_handle(b)
    handle = regions.in_space(b, handle, GENERIC) if dice.chance(0.6) else handle
    type_, condition = handle.address.type, b.condition()
    nothing: Value = Filler(type_, dice.choice(("poison", "undef"))) if dice.chance(0.5) else Constant(type_, 0)
    flipped = dice.chance(0.5)
    arms: tuple[Value, Value] = (nothing, handle.address) if flipped else (handle.address, nothing)
    maybe = either(b, condition, *arms)
    if isinstance(nothing, Constant) and space_of(type_) in (GENERIC, b.target.global_space) and dice.chance(0.6):
        present: Value = b.compare("ne", maybe, nothing)
        b.offer(present)
        if dice.chance(0.3):
            return
    else:
        present = b.binary("xor", condition, 1) if flipped else condition
    with only_if(b, present):
        used(b, replace(handle, address=maybe))
        b.body(1)


@FAMILY.feature(2)
def kept_in_memory(b: Builder) -> None:
    pair = _pair(b)
    type_ = pair[0].address.type
    slots = b.alloca(ArrayType(2, type_), 8)
    align = b.layout.align(type_)
    b.store(pair[0].address, slots, 8)
    if b.dice.chance(0.5):
        b.store(pair[1].address, b.element(type_, slots, 1), align)
        chosen: Value = b.element(type_, slots, b.index(2))
    else:
        with only_if(b, b.condition()):
            b.store(pair[1].address, slots, 8)
        chosen = slots
    used(b, regions.merged(b.load(type_, chosen, align, flags=b.dice.some(("volatile",), 0.2)), pair))


@FAMILY.feature(1)
def swapped_in_loop(b: Builder) -> None:
    pair = _pair(b)

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        used(b, regions.merged(carried[0], pair))
        b.body(1)
        return carried[::-1]

    used(b, regions.merged(loop(b, [handle.address for handle in pair], step)[0], pair))


@FAMILY.feature(1)
def walked(b: Builder) -> None:
    """A pointer as an induction variable."""
    handle = regions.some_handle(b)
    align = common_alignment(handle.align, b.layout.size(handle.element))

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        used(b, replace(handle, address=carried[0], count=1, align=align))
        return [b.element(handle.element, carried[0], 1, flags=b.dice.some(("inbounds",), 0.5))]

    (end,) = loop(b, [handle.address], step, min(handle.count, 4))
    b.offer(b.binary("sub", b.to_integer(end), b.to_integer(handle.address)))


@FAMILY.feature(1)
def compared(b: Builder) -> None:
    pair = _pair(b)
    if b.dice.chance(0.4):
        first, second = (regions.place(b, pair[0])[0] for _ in range(2))
        b.offer(b.compare(b.dice.choice(("ult", "eq", "uge", "ne")), first, second))
        return
    chosen = regions.merged(either(b, b.condition(), pair[0].address, pair[1].address), pair)
    if space_of(chosen.address.type) == GENERIC and b.target.constant_space not in chosen.spaces and not chosen.movable:
        b.offer(b.call(b.dice.choice(b.tuning.space_tests), I1, chosen.address))
    if chosen.regions:
        b.offer(b.compare(b.dice.choice(("eq", "ne")), chosen.address, pair[0].address))
    used(b, chosen)


@FAMILY.feature(1)
def through_integer(b: Builder) -> None:
    pair = _pair(b)
    chosen = b.select(b.condition(), *[b.to_integer(handle.address) for handle in pair])
    used(b, regions.merged(b.emit("inttoptr", pair[0].address.type, chosen), pair))


@FAMILY.feature(2)
def in_composite(b: Builder) -> None:
    """Pointers in a vector or a struct, which is then selected or passed to a function."""
    pair, dice = _pair(b), b.dice
    type_ = pair[0].address.type
    if dice.chance(0.35):
        holder: Value = Filler(StructType([type_, I32, type_]), "zeroinitializer")
        for at, handle in zip((0, 2), pair, strict=True):
            holder = b.emit("insertvalue", holder.type, holder, handle.address, indices=(at,))
    else:
        count = dice.between(2, 4)
        holder = Filler(VectorType(count, type_), "poison")
        for at in range(count):
            holder = b.emit("insertelement", holder.type, holder, pair[at % 2].address, number(I32, at))
        if dice.chance(0.5):
            indices = b.fresh(VectorType(count, I32), min(handle.count for handle in pair))
            holder = b.element(pair[0].element, holder, indices)
            pair = [
                replace(one, count=1, align=common_alignment(one.align, b.layout.size(one.element))) for one in pair
            ]

    def unpack(builder: Builder, held: Value) -> None:
        if isinstance(held.type, VectorType):
            address = builder.emit("extractelement", type_, held, builder.index(held.type.count))
        else:
            address = builder.emit("extractvalue", type_, held, indices=(dice.choice((0, 2)),))
        used(builder, regions.merged(address, pair))

    if dice.chance(0.4):
        functions.call_with(b, lambda inner: unpack(inner, inner.imported(lambda caller: holder)))
    else:
        unpack(b, holder)


@FAMILY.feature(1)
def returned(b: Builder) -> None:
    pair, inner = _pair(b), b.callee()
    addresses = [functions.lend(inner, handle).address for handle in pair]
    function = functions.finish(inner, either(inner, inner.condition(), *addresses))
    used(b, regions.merged(functions.invoke(b, function, inner.arguments), pair))
