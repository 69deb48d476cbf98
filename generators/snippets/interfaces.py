"""Snippets of one value that crosses an interface, over its type. Both sides must agree on its layout."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from generators import functions, regions
from generators.builder import Builder, is_integer
from generators.kernel import MOST_ALIGNMENT
from generators.numbers import number
from generators.snippets.accesses import TYPES
from warpsmith.backends.targets import NVPTX, Target
from warpsmith.ir.model import Value
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    PTR,
    ArrayType,
    FloatType,
    StructType,
    Type,
    VectorType,
    length,
    scalar,
    scalars_in,
)

_FIELDS: list[list[Type]] = [[I8], [I8, I8], [I8, I32], [I64, I16], [FLOAT, FLOAT], [I1, I16], [I8, VectorType(2, I16)]]
_AGGREGATES = (
    *(ArrayType(count, one) for count, one in ((3, I8), (2, I16), (4, I32), (3, HALF), (2, DOUBLE))),
    *(StructType(one) for one in _FIELDS),
    StructType([I8, I32], packed=True),
)
_TYPES = (*TYPES, VectorType(1, I16), VectorType(1, FLOAT), VectorType(4, I1), *_AGGREGATES)
_INDIRECT_SHARE = 0.25


class Crossing(NamedTuple):
    make: Callable[[Builder, Type], None]
    type: Type


def _use(b: Builder, value: Value) -> None:
    """Whole, which may be only a copy of bytes; and by its first and last elements."""
    b.observe(value)
    if isinstance(value.type, VectorType):
        for at in dict.fromkeys((0, length(value.type) - 1)):
            element = b.emit("extractelement", scalar(value.type), value, number(I32, at))
            b.observe(b.binary("add", element, b.fresh(element.type)) if is_integer(element.type) else element)


def _call(b: Builder, inner: Builder, result: Value | None = None) -> Value:
    is_indirect = b.dice.chance(_INDIRECT_SHARE)
    function = functions.finish(inner, result, b.kernel.name("f"))
    through = functions.from_table(b, [function] * 2) if is_indirect else None
    return functions.invoke(b, function, inner.arguments, through)


def _argument(b: Builder, type_: Type) -> None:
    inner = b.callee()
    _use(inner, inner.fresh(type_))
    _call(b, inner)


def _result(b: Builder, type_: Type) -> None:
    inner, source = b.callee(), regions.buffer(b, type_, 1, writable=False)
    _use(b, _call(b, inner, inner.load(type_, inner.imported(lambda caller: source.address), source.align)))


def _kernel_parameter(b: Builder, type_: Type) -> None:
    _use(b, b.argument(type_, b.kernel.data(b.dice, type_, 1)))


def _initializer(b: Builder, type_: Type) -> None:
    table = regions.table(b, type_, 2, b.dice.choice((b.target.global_space, b.target.constant_space)))
    _use(b, b.load(type_, *regions.place(b, table, b.fresh(I32, 2))))


def _byval_of_kernel(b: Builder, type_: Type) -> None:
    align = min(b.layout.align(type_), MOST_ALIGNMENT)
    _use(b, b.load(type_, b.argument(PTR, b.kernel.data(b.dice, type_, 1), (f"align {align}",), byval=type_), align))


def _byval_of_function(b: Builder, type_: Type) -> None:
    inner, align = b.callee(), min(b.layout.align(type_), MOST_ALIGNMENT)
    slot = b.alloca(type_, align)
    b.store(b.fresh(type_), slot, align)
    _use(inner, inner.load(type_, inner.imported(lambda caller: slot, (f"align {align}",), byval=type_), align))
    _call(b, inner)


def crossings(target: Target) -> Iterator[Crossing]:
    ways = [_argument, _result, _kernel_parameter, _initializer]
    ways += [_byval_of_kernel, _byval_of_function] if target is NVPTX else []
    return itertools.starmap(Crossing, itertools.product(ways, _TYPES))


def build(b: Builder, crossing: Crossing) -> None:
    if all(one in b.kernel.floats for one in scalars_in(crossing.type) if isinstance(one, FloatType)):
        crossing.make(b, crossing.type)
