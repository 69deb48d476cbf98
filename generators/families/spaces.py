"""AMDGPU's address spaces, whose pointers have 32 or 64 bits and whose null is not always zero.

These are the selects and phis that infer-address-spaces rewrites, and the casts around them.
"""

from __future__ import annotations

from dataclasses import replace

from generators import regions
from generators.builder import Builder, Handle
from generators.families.control import only_if
from generators.families.handles import either, used
from generators.family import LARGE_SHARE, Family
from generators.numbers import expression, number
from warpsmith.backends.targets import AMDGPU, GENERIC
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Constant, Filler, Symbol, Value
from warpsmith.ir.types import I1, I32, PTR, Type, VectorType, integer, pointer, space_of

FAMILY = Family("spaces", (AMDGPU,), share=LARGE_SHARE)


def _cast(value: Value, type_: Type) -> Value:
    return value if value.type == type_ else expression("addrspacecast", type_, value)


def _null(space: int) -> Value:
    return _cast(Constant(PTR, 0), pointer(space))


def _specific(b: Builder) -> Handle:
    """Memory through a pointer of its own space."""
    handle = regions.some_handle(b)
    if space_of(handle.address.type) == GENERIC:
        handle = regions.recast(b, handle)
    return handle if space_of(handle.address.type) != GENERIC else regions.keep(b, regions.local(b, handle.element, 2))


def _stray(b: Builder, space: int) -> Value:
    """A constant of a space that is the address of nothing, made there or in another space."""
    dice, target = b.dice, b.target
    home = space
    if dice.chance(0.5):
        home = GENERIC if space else dice.choice((target.shared_space, target.local_space, target.global_space))
    type_, way = pointer(home), dice.below(4)
    if way == 3:
        address = number(integer(b.layout.bits(type_)), dice.choice((4, 400, -1, 1 << 16)))
        return _cast(expression("inttoptr", type_, address), pointer(space))
    return _cast((Constant(type_, 0), Filler(type_, "undef"), Filler(type_, "poison"))[way], pointer(space))


def _sometimes(b: Builder, present: Value, address: Value, other: Value) -> Value:
    if b.dice.chance(0.5):
        return either(b, b.binary("xor", present, 1), other, address)
    return either(b, present, address, other)


@FAMILY.feature(4)
def stray_arm(b: Builder) -> None:
    """The choice is made in the flat space or before the cast to it, and the stray arm is never used."""
    handle, present = _specific(b), b.condition()
    if not b.dice.chance(0.3):
        handle = regions.in_space(b, handle, GENERIC)
    maybe = _sometimes(b, present, handle.address, _stray(b, space_of(handle.address.type)))
    with only_if(b, present):
        used(b, replace(handle, address=b.to_space(maybe, GENERIC) if b.dice.chance(0.5) else maybe))


@FAMILY.feature(4)
def null_across_casts(b: Builder) -> None:
    """Null stays null from space to space, whatever its bits are."""
    handle = _specific(b)
    own = space_of(handle.address.type)
    space = b.dice.choice((GENERIC, own))
    maybe = _sometimes(b, b.condition(), regions.in_space(b, handle, space).address, _null(space))
    for _ in range(b.dice.below(3)):
        space = own - space
        maybe = b.to_space(maybe, space)
    present = b.compare("ne", maybe, _null(space))
    b.offer(present)
    if b.dice.chance(0.3):
        b.offer(b.select(present, number(integer(b.layout.bits(maybe.type)), 0), b.to_integer(maybe)))
    with only_if(b, present):
        used(b, replace(handle, address=maybe))


@FAMILY.feature(3)
def constant_arm(b: Builder) -> None:
    """One arm is a variable's address as a constant expression."""
    handle, target = _specific(b), b.target
    if b.kernel.launch.block == 1 and b.dice.chance(0.6):
        variable = regions.shared(b, handle.element, 2)
    else:
        variable = regions.table(b, handle.element, 2, b.dice.choice((target.global_space, target.constant_space)))
    if not isinstance(variable.address, Symbol):  # Shared memory was full.
        used(b, variable)
        return
    pair = [regions.in_space(b, handle, GENERIC), replace(variable, address=_cast(variable.address, PTR))]
    used(b, regions.merged(_sometimes(b, b.condition(), pair[0].address, pair[1].address), pair))


@FAMILY.feature(3)
def vectors_of_pointers(b: Builder) -> None:
    """Two vectors of pointers are cast to the flat space, and then selected as a whole or element by element."""
    dice, first = b.dice, _specific(b)
    handles, count = [first, first], dice.between(2, 4)
    if dice.chance(0.6):
        other = regions.anywhere(b, first.element)
        handles[1] = regions.recast(b, other) if space_of(other.address.type) == GENERIC else other
    vectors = []
    for handle in handles:
        vector: Value = Filler(VectorType(count, handle.address.type), "poison")
        for at in range(count):
            vector = b.emit("insertelement", vector.type, vector, regions.place(b, handle)[0], number(I32, at))
        vectors.append(b.emit("addrspacecast", VectorType(count, PTR), vector))
    chosen = b.select(b.variable(VectorType(count, I1)) if dice.chance(0.4) else b.condition(), *vectors)
    merged = regions.merged(b.emit("extractelement", PTR, chosen, b.index(count)), handles)
    used(b, replace(merged, count=1, align=common_alignment(merged.align, b.layout.size(first.element))))
