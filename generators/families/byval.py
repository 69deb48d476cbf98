"""Structs passed by value, to kernels and to device functions: read, written and escaping."""

from __future__ import annotations

from dataclasses import replace

from generators import functions, regions
from generators.builder import Builder, Handle, Region
from generators.family import LARGE_SHARE, Family
from generators.kernel import MOST_PARAMETERS
from warpsmith.backends.targets import GENERIC, NVPTX
from warpsmith.ir.model import Attributes, Value
from warpsmith.ir.types import PTR, Type, is_aggregate

FAMILY = Family("byval", (NVPTX,), share=LARGE_SHARE)


def _copy(b: Builder, address: Value, type_: Type, align: int, writable: bool = True) -> Handle:
    region = Region()
    spaces = frozenset([b.target.local_space])
    handle = Handle(address, type_, 1, align, spaces, (region,) if writable else (), movable=True)
    b.at_scope_end(lambda: regions.read_back(b, handle) if region.dirty else None)
    return regions.keep(b, handle)


def _use(b: Builder, handle: Handle, bytes_known: bool) -> None:
    for _ in range(b.dice.between(1, 3)):
        way = b.dice.below(5)
        if way == 3 and bytes_known:
            b.offer(regions.read_byte(b, handle))
        elif way == 4 and b.depth < 2:
            functions.call_with(b, lambda inner: regions.access(inner, functions.lend(inner, handle)))
        else:
            regions.access(b, handle)


def _of_kernel(b: Builder) -> Handle:
    type_ = b.palette.aggregate(b.dice) if not b.dice.chance(0.1) else b.palette.leaf(b.dice)
    if len(b.kernel.arguments) > MOST_PARAMETERS:
        return regions.keep(b, regions.buffer(b, type_, 1))
    align, readonly = b.alignment(b.layout.align(type_)), b.dice.chance(0.25)
    is_stated = align != b.layout.align(type_) or not b.dice.chance(0.3)
    attributes: Attributes = (f"align {align}",) if is_stated else ()
    if readonly:
        is_in_place = b.kernel.ptx >= (7, 7) and b.dice.chance(0.5)  # As `__grid_constant__` asks.
        attributes += ("readonly", '"nvvm.grid_constant"') if is_in_place else ("readonly",)
    address = b.argument(PTR, b.kernel.data(b.dice, type_, 1), attributes, byval=type_)
    return _copy(b, address, type_, align, not readonly)


@FAMILY.feature(3)
def on_kernel(b: Builder) -> None:
    _use(b, _of_kernel(b), bytes_known=True)


@FAMILY.feature(3)
def on_function(b: Builder) -> None:
    found = b.find_handle(lambda handle: is_aggregate(handle.element))
    if not found or b.dice.chance(0.5):
        found = _of_kernel(b) if b.dice.chance(0.3) else regions.anywhere(b, b.palette.aggregate(b.dice))
    source = regions.in_space(b, found, GENERIC)
    address, align = regions.place(b, source)
    align = min(align, b.alignment(b.layout.align(source.element)))

    def fill(inner: Builder) -> None:
        parameter = inner.imported(lambda caller: address, (f"align {align}",), byval=source.element)
        _use(inner, _copy(inner, parameter, source.element, align), bytes_known=b.target.global_space in source.spaces)

    functions.call_with(b, fill)
    if b.dice.chance(0.5):  # The callee's writes must not show here.
        b.offer(regions.read(b, replace(source, address=address, count=1, align=align)))


@FAMILY.feature(2)
def used_again(b: Builder) -> None:
    _use(b, b.find_handle(lambda handle: handle.movable) or _of_kernel(b), bytes_known=False)
