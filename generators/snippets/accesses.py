"""Snippets of one access to memory, over its type, its space, its alignment and what qualifies it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from generators import regions
from generators.builder import Builder, is_integer, is_real
from generators.conversions import cast
from generators.families.threads import FLOAT_OPERATIONS, INTEGER_OPERATIONS, scopes_of
from generators.numbers import number
from generators.tuning import TUNING
from warpsmith.backends.targets import GENERIC, NVPTX, Target
from warpsmith.ir.model import Value
from warpsmith.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    I128,
    VOID,
    ArrayType,
    StructType,
    Type,
    VectorType,
    integer,
    length,
    scalar,
    shaped,
    width,
)

_ELEMENTS = (I8, I16, I32, I64, HALF, BFLOAT, FLOAT, DOUBLE)
_VECTORS = [VectorType(count, one) for one in _ELEMENTS for count in (2, 3, 4, 8, 16, 32) if count * width(one) <= 512]
TYPES = (*_ELEMENTS, I1, I128, *map(integer, (24, 48, 96, 256)), *_VECTORS)
_ATOMIC_TYPES = (*_ELEMENTS, I128, VectorType(2, HALF), VectorType(2, BFLOAT))
_ALIGNMENTS = (1, 2, 4, 8, 16, 32)
_SIZES = (1, 2, 3, 4, 7, 8, 12, 16, 17, 31, 32, 64, 65, 127, 128, 129, 200)
_ORDERINGS = {
    "load": ("unordered", "monotonic", "acquire", "seq_cst"),
    "store": ("unordered", "monotonic", "release", "seq_cst"),
    "fence": ("acquire", "release", "acq_rel", "seq_cst"),
}
_OF_UPDATES = ("monotonic", *_ORDERINGS["fence"])
_VOLATILE = ("volatile",)


class Access(NamedTuple):
    make: Callable[[Builder, Access], None]
    type: Type
    space: int
    align: int
    op: str = ""
    ordering: str = ""
    scope: str = ""


class _Cell(NamedTuple):
    address: Value
    is_private: bool  # The host does not see it.


def _cell(b: Builder, access: Access) -> _Cell:
    """Initialized, and no better aligned than it is said to be."""
    type_, space, align = access.type, access.space, access.align
    kernel, target, size = b.kernel, b.target, b.layout.store_size(type_)
    if space == target.constant_space:
        whole = StructType([ArrayType(align, I8), type_], packed=True)
        return _Cell(
            b.offset(regions.define(b, whole, b.constant(whole), space, True, 2 * align).address, align), False
        )
    padded = ArrayType(2 * align * -(-(align + size) // (2 * align)), I8)
    if space == target.local_space:
        address = b.to_space(b.alloca(padded, 2 * align), space)
    elif space == target.shared_space and (array := regions.shared_array(b, padded, 2 * align)):
        address = b.element(padded, array.address, b.thread_in_block())
    else:
        offset = kernel.inputs.reserve(padded.count, 2 * align) + align
        kernel.inputs.contents.append((offset, kernel.data(b.dice, type_, kernel.launch.threads)))
        return _Cell(
            b.to_space(b.offset(b.row("in"), offset), space if space == GENERIC else target.global_space), False
        )
    address = b.offset(address, align)
    b.store(b.fresh(type_), address, align, flags=_VOLATILE)
    return _Cell(address, True)


def _read_back(b: Builder, cell: _Cell, access: Access) -> None:
    if cell.is_private:
        b.observe(b.load(access.type, cell.address, access.align, flags=_VOLATILE))


def _wider(b: Builder, type_: Type) -> Type:
    options = [one for one in ((I16, I32, I64) if is_integer(type_) else (FLOAT, DOUBLE)) if width(one) > width(type_)]
    return shaped(type_, b.dice.choice(options)) if options else type_


def _load(b: Builder, access: Access) -> None:
    type_, op, cell = access.type, access.op, _cell(b, access)
    is_invariant = op == "invariant" and not cell.is_private
    metadata = ("!invariant.load !{}",) if is_invariant else ("!nontemporal !{i32 1}",) if op == "nontemporal" else ()
    flags = _VOLATILE if op == "volatile" else ()
    value: Value = b.load(type_, cell.address, access.align, flags=flags, metadata=metadata)
    if op == "extended" or (is_invariant and b.dice.chance(0.5)):
        value = cast(b, b.dice, value, _wider(b, type_)) or value
    elif op == "in part" and length(type_) > 1:
        value = b.emit("extractelement", scalar(type_), value, b.index(length(type_)))
    elif op == "in part" and is_integer(type_) and width(type_) > 8:
        part = b.binary(b.dice.choice(("lshr", "ashr")), value, 8 * b.dice.below(width(type_) // 8))
        value = b.resize(part, b.dice.choice((I8, I16, I32)))
    b.observe(value)


def _store(b: Builder, access: Access) -> None:
    type_, op, cell = access.type, access.op, _cell(b, access)
    value = b.constant(type_) if op == "constant" else b.fresh(_wider(b, type_) if op == "truncated" else type_)
    value = cast(b, b.dice, value, type_) or value
    if op == "updated" and is_integer(type_):
        value = b.binary(
            b.dice.choice(("and", "or", "xor")), b.load(type_, cell.address, access.align), b.constant(type_)
        )
    b.store(value, cell.address, access.align, flags=_VOLATILE if op == "volatile" else ())
    _read_back(b, cell, access)


def _block(b: Builder, access: Access) -> None:
    cell, size = _cell(b, access), number(I64, b.layout.size(access.type))
    other = access._replace(space=b.dice.choice(_spaces(b.target)), align=b.dice.choice((access.align, 1, 16)))
    source = b.operand(I8) if access.op == "memset" else _cell(b, other).address
    aligns = (access.align,) if access.op == "memset" else (access.align, other.align)
    b.move(access.op, cell.address, source, size, aligns, b.dice.chance(0.1))
    if cell.is_private:
        b.observe(b.load(I8, b.element(I8, cell.address, b.fresh(I32, b.layout.size(access.type))), 1))


def _atomic(b: Builder, access: Access) -> None:
    type_, op, align = access.type, access.op, access.align
    is_plain = not access.scope and (access.ordering in ("unordered", "monotonic") or op not in _ORDERINGS)
    has_type = b.kernel.has("vector-atomics") if length(type_) > 1 else type_ != I128 or b.kernel.has_wide_atomics
    if not (has_type and b.kernel.has(op) and access.scope in scopes_of(b) and (is_plain or b.kernel.orders_accesses)):
        return
    ordering = f'syncscope("{access.scope}") {access.ordering}' if access.scope else access.ordering
    if op == "fence":
        b.emit(op, VOID, ordering=ordering)
        return
    cell, flags = _cell(b, access), b.dice.some(_VOLATILE, 0.15)
    value = b.constant(type_) if b.dice.chance(0.3) else b.fresh(type_)
    if op == "load":
        b.observe(b.load(type_, cell.address, align, flags=("atomic", *flags), ordering=ordering))
    elif op == "store":
        b.store(value, cell.address, align, flags=("atomic", *flags), ordering=ordering)
    elif op == "cmpxchg":
        expected = (
            b.select(b.fresh(I1), b.load(type_, cell.address, align), value)
            if b.dice.chance(0.7)
            else b.constant(type_)
        )
        ordering += f" {b.dice.choice(_ORDERINGS['load'][1:])}"
        b.observe(b.emit(op, StructType([type_, I1]), cell.address, expected, value, ordering=ordering, align=align))
    else:
        old = b.emit("atomicrmw", type_, cell.address, value, operation=op, ordering=ordering, align=align, flags=flags)
        if not b.dice.chance(0.2):
            b.observe(old)
    _read_back(b, cell, access)


def _spaces(target: Target) -> tuple[int, ...]:
    return GENERIC, target.global_space, target.shared_space, target.local_space


def plain_accesses(target: Target) -> Iterator[Access]:
    for type_, align in itertools.product(TYPES, _ALIGNMENTS):
        if 4 * align <= max(width(type_) * length(type_), 8):
            for space, op in itertools.product(
                (*_spaces(target), target.constant_space), ("", "volatile", "extended", "in part")
            ):
                yield Access(_load, type_, space, align, op)
            for space, op in itertools.product(_spaces(target)[:2], ("invariant", "nontemporal")):
                yield Access(_load, type_, space, align, op)
            for space, op in itertools.product(_spaces(target), ("", "volatile", "constant", "truncated", "updated")):
                yield Access(_store, type_, space, align, op)
    for size, space, align, op in itertools.product(
        _SIZES, _spaces(target), (1, 4, 16), ("memcpy", "memmove", "memset")
    ):
        yield Access(_block, ArrayType(size, I8), space, align, op)


def aligned_accesses(target: Target) -> Iterator[Access]:
    """Each type in each way, as most programs have it. These are few, so a short run has them all."""
    ways = [(_load, op) for op in ("", "extended", "in part")] + [(_store, op) for op in ("constant", "truncated")]
    for type_, (make, op) in itertools.product(TYPES, ways):
        align = min(1 << (-(-width(type_) * length(type_) // 8) - 1).bit_length(), _ALIGNMENTS[-1])
        yield Access(make, type_, target.global_space, align, op)


def _operations_on(type_: Type) -> Sequence[str]:
    if isinstance(type_, VectorType):
        return ("fadd", "fmin", "fmax")
    return ("load", "store", *dict.fromkeys(FLOAT_OPERATIONS if is_real(type_) else (*INTEGER_OPERATIONS, "cmpxchg")))


def atomic_accesses(target: Target) -> Iterator[Access]:
    """Only `add` and those without an operation get each ordering in each scope. PTX has none on local memory."""
    scopes = ("", *TUNING[target].scopes)
    yield from (
        Access(_atomic, I32, GENERIC, 4, "fence", *pair) for pair in itertools.product(_ORDERINGS["fence"], scopes)
    )
    for type_, space in itertools.product(_ATOMIC_TYPES, _spaces(target)):
        for op in () if target is NVPTX and space == target.local_space else _operations_on(type_):
            orderings = _ORDERINGS.get(op, _OF_UPDATES)
            pairs = (
                itertools.product(orderings, scopes)
                if op in ("load", "store", "cmpxchg", "add")
                else zip(itertools.cycle(orderings), scopes)
            )
            for pair in pairs:
                yield Access(_atomic, type_, space, width(type_) * length(type_) // 8, op, *pair)


def build(b: Builder, access: Access) -> None:
    if not is_real(access.type) or scalar(access.type) in b.kernel.floats:
        access.make(b, access)
