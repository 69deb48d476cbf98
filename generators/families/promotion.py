"""Allocas that never escape, which AMDGPU turns into vectors or moves to LDS: every way to reach into one."""

from __future__ import annotations

from generators import regions
from generators.builder import Builder, Handle
from generators.families.control import loop, only_if
from generators.families.handles import either
from generators.family import LARGE_SHARE, Family
from generators.numbers import number
from warpsmith.backends.targets import AMDGPU, GENERIC
from warpsmith.ir.model import Value
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I8,
    I16,
    I32,
    I64,
    ArrayType,
    PointerType,
    Type,
    VectorType,
    integer,
    pointer,
    scalar,
    shaped,
)

FAMILY = Family("promotion", (AMDGPU,), share=LARGE_SHARE)


def _scalar(b: Builder) -> Type:
    if b.dice.chance(0.25):
        return pointer(b.dice.choice((GENERIC, b.target.global_space, b.target.shared_space, b.target.local_space)))
    return b.dice.choice((I32, I32, I64, I16, I8, FLOAT, HALF, DOUBLE))


def _as_integers(b: Builder, type_: Type) -> Type:
    return shaped(type_, integer(b.layout.bits(scalar(type_))))


def data_of(b: Builder, type_: Type) -> Value:
    """A pointer here is only data."""
    if isinstance(scalar(type_), PointerType):
        return b.emit("inttoptr", type_, b.variable(_as_integers(b, type_)))
    return b.operand(type_)


def offer_load(b: Builder, type_: Type, address: Value, align: int) -> None:
    value = b.load(type_, address, align)
    b.offer(b.emit("ptrtoint", _as_integers(b, type_), value) if isinstance(scalar(type_), PointerType) else value)


def _array(b: Builder, element: Type | None = None, below: int = 0) -> Handle:
    """Initialized as one vector or element by element, with integers under `below` if that is given."""
    dice, element = b.dice, element or _scalar(b)
    count = dice.choice((4, 2, 8, 3, 4, 6, 16))
    shapes = [ArrayType(count, element), VectorType(count, element)]
    if count % 2 == 0:
        shapes.append(ArrayType(2, ArrayType(count // 2, element)))
        if count != 6:  # Vectors of three are padded, so their elements would not be evenly spaced.
            shapes.append(ArrayType(2, VectorType(count // 2, element)))
    whole = shapes[0] if dice.chance(0.5) else dice.choice(shapes)
    align = dice.choice((b.layout.align(whole), 16))
    array = Handle(b.alloca(whole, align), element, count, align, frozenset([b.target.local_space]))
    parts = [VectorType(count, element)] if count > 4 or dice.chance(0.5) else [element] * count
    for at, part in enumerate(parts):
        b.store(
            b.fresh(part, min(below, count)) if below else data_of(b, part), *regions.place(b, array, number(I32, at))
        )
    return array


def _read_back(b: Builder, array: Handle) -> None:
    if b.dice.chance(0.4):
        offer_load(b, VectorType(array.count, array.element), array.address, array.align)
    else:
        offer_load(b, array.element, *regions.place(b, array))


@FAMILY.feature(3)
def indexed(b: Builder) -> None:
    array = _array(b)

    def write() -> None:
        b.store(data_of(b, array.element), *regions.place(b, array))

    def step(counter: Value, carried: list[Value]) -> list[Value]:
        b.store(data_of(b, array.element), *regions.place(b, array, counter))
        _read_back(b, array)
        return []

    way = b.dice.below(3)
    if way == 0:
        write()
    elif way == 1:
        with only_if(b, b.condition()):
            write()
    else:
        loop(b, [], step, min(array.count, 4))
    _read_back(b, array)


@FAMILY.feature(3)
def computed_index(b: Builder) -> None:
    """The index comes out of an array of integers: another one, or the same."""
    indices = _array(b, b.dice.choice((I32, I64, I16, I8)), below=2)
    array = indices if b.dice.chance(0.4) else _array(b)
    index = b.load(indices.element, *regions.place(b, indices))
    if array is not indices and b.dice.chance(0.4):
        b.store(data_of(b, array.element), *regions.place(b, array, index))
        _read_back(b, array)
    else:
        offer_load(b, array.element, *regions.place(b, array, index))


@FAMILY.feature(4)
def other_type(b: Builder) -> None:
    """A part of the array, or all of it, is read or written as another scalar or vector."""
    dice, array = b.dice, _array(b)
    size = b.layout.size(array.element)
    other = array.element if dice.chance(0.3) else _scalar(b)
    room = array.count * size // b.layout.size(other)
    count = room if dice.chance(0.4) else min(dice.choice((1, 2, 2, 3, 4)), room)
    type_ = VectorType(min(count, 32), other) if count > 1 else other if count else array.element
    last = array.count - -(-b.layout.store_size(type_) // size)
    place = regions.place(b, array, b.index(last + 1))
    if dice.chance(0.5):
        b.store(data_of(b, type_), *place)
        _read_back(b, array)
    else:
        offer_load(b, type_, *place)


@FAMILY.feature(2)
def block_operation(b: Builder) -> None:
    dice, array = b.dice, _array(b)
    size, count = b.layout.size(array.element), dice.between(1, array.count)
    count = array.count if dice.chance(0.3) else count
    (into, into_align), (out_of, align) = (regions.place(b, array, b.index(array.count - count + 1)) for _ in range(2))
    length = number(dice.choice((I32, I64)), count * size)
    if dice.chance(0.4):
        b.move("memset", into, b.operand(I8), length, (into_align,))
    else:
        b.move("memmove", into, out_of, length, (into_align, align))
    _read_back(b, array)


@FAMILY.feature(2)
def chosen_element(b: Builder) -> None:
    """A select or a phi of addresses in one array or in two, which only a move to LDS can promote."""
    first = _array(b)
    second = _array(b, first.element) if b.dice.chance(0.4) else first
    (one, one_align), (other, other_align) = regions.place(b, first), regions.place(b, second)
    chosen = either(b, b.condition(), one, other)
    if b.dice.chance(0.3):
        b.offer(b.compare("eq", chosen, one))
    b.store(data_of(b, first.element), chosen, min(one_align, other_align))
    _read_back(b, first)
