"""Buffer pointers, each a descriptor and an offset. The backend splits an access into those that hardware has."""

from __future__ import annotations

from generators import regions
from generators.builder import Builder, Handle, Region
from generators.family import Family
from generators.kernel import MOST_ALIGNMENT, MOST_PARAMETERS
from generators.numbers import number
from oracles.reference.buffer_pointers import FAT_POINTER, MAKE, RAW_FLAGS
from warpsmith.backends.targets import AMDGPU
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Value
from warpsmith.ir.types import I16, I32, I64, ArrayType, Type, mangled

FAMILY = Family("descriptors", (AMDGPU,), share=0.1)


def _buffer(b: Builder, element: Type) -> Handle:
    """Other families do not get it, since it cannot be cast to another space."""
    kernel, count = b.kernel, regions.count_for(b, element)
    if not kernel.has("buffer-pointers") or len(kernel.arguments) >= MOST_PARAMETERS:
        return regions.buffer(b, element, count)
    whole = ArrayType(count, element)
    size, flags = b.layout.size(whole), RAW_FLAGS[kernel.codegen.arch.startswith("gfx1")]
    base = b.argument(b.target.buffer_pointer, kernel.data(b.dice, whole, kernel.launch.threads))
    extent = number(I64, (1 << 31) - 1 if b.dice.chance(0.3) else size * kernel.launch.threads)
    name = f"{MAKE}.{mangled(FAT_POINTER)}.{mangled(base.type)}"
    address: Value = b.call(name, FAT_POINTER, base, number(I16, 0), extent, number(I32, flags))
    align = MOST_ALIGNMENT
    if kernel.launch.threads > 1:
        address, align = b.element(whole, address, b.thread()), common_alignment(align, size)
    return Handle(address, element, count, align, frozenset([b.target.global_space]), (Region(),))


@FAMILY.feature(4)
def accessed(b: Builder) -> None:
    handle = _buffer(b, b.palette.any(b.dice))
    for _ in range(b.dice.between(1, 3)):
        regions.access(b, handle)


@FAMILY.feature(2)
def chosen(b: Builder) -> None:
    """Lanes with different descriptors are served one descriptor at a time."""
    element = b.palette.leaf(b.dice)
    handles = [_buffer(b, element), _buffer(b, element)]
    if handles[0].address.type == handles[1].address.type:
        handles = [regions.merged(b.select(b.condition(), *[one.address for one in handles]), handles)]
    regions.access(b, handles[0])


@FAMILY.feature(1)
def atomic(b: Builder) -> None:
    type_ = b.dice.choice((I32, I64))
    address, _ = regions.place(b, _buffer(b, type_))
    op = b.dice.choice(("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax", "xchg", "nand"))
    size = b.layout.size(type_)
    b.offer(b.emit("atomicrmw", type_, address, b.operand(type_), operation=op, ordering="monotonic", align=size))
