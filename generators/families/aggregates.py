"""Arrays and structs as values. Other families then load, store, select and pass them."""

from __future__ import annotations

from generators import regions
from generators.builder import Builder
from generators.family import KERNELS, Family
from warpsmith.ir.model import Value
from warpsmith.ir.types import Type, is_aggregate, members

FAMILY = Family("aggregates", KERNELS)


def _aggregate(b: Builder) -> Value:
    return b.source(is_aggregate, b.palette.aggregate)


def _path(b: Builder, type_: Type) -> tuple[tuple[int, ...], Type]:
    path: tuple[int, ...] = ()
    while is_aggregate(type_) and not (path and b.dice.chance(0.3)):
        path += (b.dice.below(len(members(type_))),)
        type_ = members(type_)[path[-1]]
    return path, type_


@FAMILY.feature(2)
def extract(b: Builder) -> None:
    value = _aggregate(b)
    path, type_ = _path(b, value.type)
    b.offer(b.emit("extractvalue", type_, value, indices=path))


@FAMILY.feature(2)
def insert(b: Builder) -> None:
    value = b.constant(b.palette.aggregate(b.dice)) if b.dice.chance(0.3) else _aggregate(b)
    path, type_ = _path(b, value.type)
    b.offer(b.emit("insertvalue", value.type, value, b.operand(type_), indices=path))


@FAMILY.feature(1)
def through_memory(b: Builder) -> None:
    value = _aggregate(b)
    handle = regions.some_handle(b, value.type, writable=True)
    b.store(value, *regions.place(b, handle))
    regions.touch(handle)
    b.offer(regions.read(b, handle))
