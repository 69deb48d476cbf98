"""Checks that a case's values are small enough to interpret, before any of them is made.

The reference holds each value in every thread at once, so a value's cost grows with the launch.
"""

from __future__ import annotations

from functools import lru_cache

from oracles.reference.stops import OverLimit
from warpsmith import limits
from warpsmith.case import Case
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Local
from warpsmith.ir.types import (
    METADATA,
    TOKEN,
    UNMODELLED,
    VOID,
    ArrayType,
    StructType,
    Type,
    leaf_count,
    length,
    width,
)

_WITHOUT_BYTES = {type_.text for type_ in (VOID, METADATA, TOKEN, UNMODELLED)}
_OBJECT_BYTES = 256  # Roughly, the Python objects around one array.
_INTEGER_BYTES = 40  # The same for an integer that is too wide for numpy.


def value_types(case: Case) -> list[Type]:
    """The types of the kernel's parameters, and of every result and constant operand."""
    types = {parameter.type.text: parameter.type for parameter in case.entry.parameters}
    for instruction in case.module.instructions():
        types[instruction.type.text] = instruction.type
        for operand in instruction.operands:
            if type(operand) is not Local:
                types[operand.type.text] = operand.type
    return [type_ for text, type_ in types.items() if text not in _WITHOUT_BYTES]


@lru_cache(4096)
def check_size(type_: Type, layout: Layout, threads: int) -> None:
    size, leaves = layout.store_size(type_), leaf_count(type_)
    if size > limits.VALUE_BYTES or leaves > 8 * limits.VALUE_BYTES:
        raise OverLimit(f"a value of type {type_.text[:60]} is larger than the limit of {limits.VALUE_BYTES} bytes")
    if max(size, leaves) * threads > limits.LAUNCH_VALUE_BYTES:
        limit = f"the limit of {limits.LAUNCH_VALUE_BYTES >> 20} MiB"
        raise OverLimit(f"a value of type {type_.text[:60]} in {threads} threads is larger than {limit}")


@lru_cache(4096)
def footprint(type_: Type, threads: int) -> int:
    """Roughly, the bytes that the reference takes to hold a value."""
    if isinstance(type_, ArrayType):
        return _OBJECT_BYTES + type_.count * footprint(type_.element, threads)
    if isinstance(type_, StructType):
        return _OBJECT_BYTES + sum(footprint(field, threads) for field in type_.fields)
    if type_ == VOID:
        return 0
    element = 8 if width(type_) <= 64 else _INTEGER_BYTES + width(type_) // 8
    return _OBJECT_BYTES + length(type_) * threads * element
