"""A shader's own memory and functions: local, static and group-shared arrays, constant tables, and helpers."""

from __future__ import annotations

from generators import functions, regions
from generators.builder import Builder
from generators.families.control import diamond, only_if
from generators.family import SHADERS, Family
from warpsmith.backends.targets import GENERIC, SPIRV
from warpsmith.ir.model import Value
from warpsmith.ir.types import VOID, ArrayType, StructType, Type

FAMILY = Family("variables", SHADERS)


def _array(b: Builder) -> ArrayType:
    return ArrayType(b.dice.between(2, 4), b.palette.leaf(b.dice))


def _write_and_read(b: Builder, array: ArrayType, address: Value, writes: int) -> None:
    align = b.layout.align(array.element)
    for _ in range(writes):
        b.store(b.operand(array.element), b.element(array, address, 0, b.index(array.count)), align)
    b.offer(b.load(array.element, b.element(array, address, 0, b.index(array.count)), align))


def _static(b: Builder, type_: Type, constant: bool) -> Value:
    space = b.target.private_space or GENERIC
    return regions.define(b, type_, b.constant(type_), space, constant, b.layout.align(type_)).address


@FAMILY.feature(3)
def local(b: Builder) -> None:
    type_ = b.palette.leaf(b.dice)
    align = b.layout.align(type_)
    slot = b.alloca(type_, align)
    b.store(b.operand(type_), slot, align)
    b.body(1)
    if b.dice.chance(0.7):
        with only_if(b, b.condition()):
            b.store(b.operand(type_), slot, align)
    b.offer(b.load(type_, slot, align))


@FAMILY.feature(2)
def local_array(b: Builder) -> None:
    array = _array(b)
    align = b.layout.align(array)
    address = b.alloca(array, align)
    for at in range(array.count):
        b.store(b.operand(array.element), b.element(array, address, 0, at), align)
    _write_and_read(b, array, address, b.dice.below(2))


@FAMILY.feature(2)
def static_array(b: Builder) -> None:
    array, constant = _array(b), b.dice.chance(0.5)
    _write_and_read(b, array, _static(b, array, constant), 0 if constant else b.dice.between(1, 2))


@FAMILY.feature(2)
def group_shared(b: Builder) -> None:
    """Each thread publishes a value, and after a barrier reads another's."""
    value = b.variable(b.palette.leaf(b.dice))
    if not b.uniform or not (variable := regions.shared_array(b, value.type)):
        b.offer(value)
        return
    array, align = variable.type, min(variable.align, b.layout.align(value.type))
    b.store(value, b.element(array, variable.address, 0, b.thread_in_block()), align)
    b.call(b.target.barrier, VOID)
    b.offer(b.load(value.type, b.element(array, variable.address, 0, b.index(b.kernel.launch.block)), align))
    if not b.is_outermost:  # In a loop, the next store must wait for these loads.
        b.call(b.target.barrier, VOID)


@FAMILY.feature(2)
def helper(b: Builder) -> None:
    functions.call_with(b, lambda inner: inner.offer(inner.fresh(inner.palette.leaf(inner.dice))))


def _chosen(b: Builder, first: Value, second: Value) -> Value:
    condition = b.condition()
    return (
        b.select(condition, first, second)
        if b.dice.chance(0.5)
        else diamond(b, condition, lambda: first, lambda: second)
    )


@FAMILY.feature(2, targets=(SPIRV,))
def chosen_aggregate(b: Builder) -> None:
    """As a `?:` on structs or arrays. Each is a constant, or has one member that is not."""
    element = b.palette.leaf(b.dice)
    type_ = b.dice.choice((StructType([element, b.palette.leaf(b.dice)]), ArrayType(2, element)))
    arms = [b.constant(type_) for _ in range(2)]
    arms = [
        b.emit("insertvalue", type_, one, b.variable(element), indices=(0,)) if b.dice.chance(0.3) else one
        for one in arms
    ]
    b.offer(b.emit("extractvalue", element, _chosen(b, *arms), indices=(0,)))


@FAMILY.feature(2, targets=(SPIRV,))
def chosen_element(b: Builder) -> None:
    """As passes merge the loads of two arms. They write the address of a first element as that of its array."""
    array = _array(b)
    address = _static(b, array, constant=False)
    arms = [address if b.dice.chance(0.4) else b.element(array, address, 0, b.index(array.count)) for _ in range(2)]
    b.offer(b.load(array.element, _chosen(b, *arms), b.layout.align(array.element)))
