"""Loads and stores in every space, block copies, type punning, and index arithmetic that wraps."""

from __future__ import annotations

from generators import numbers, regions
from generators.builder import Builder, Handle, is_integer
from generators.conversions import cast
from generators.families.integers import flags_for
from generators.family import KERNELS, Family
from generators.numbers import number
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Value
from warpsmith.ir.types import (
    DOUBLE,
    FLOAT,
    I1,
    I8,
    I16,
    I32,
    I64,
    PTR,
    VOID,
    ArrayType,
    StructType,
    Type,
    VectorType,
    integer,
    mangled,
    shaped,
    width,
)

FAMILY = Family("memory", KERNELS)


def _plain(b: Builder) -> Type:
    """An element with no padding, all of whose bytes stay known."""
    return b.dice.choice((I32, I8, I16, I64))


def _bytes(b: Builder, size: int, writable: bool) -> Handle:
    """Memory of at least `size` known bytes."""
    element, where = _plain(b), b.dice.below(3 if writable else 5)
    count = -(-size // b.layout.size(element))
    if where in (0, 3):
        return regions.buffer(b, element, count, where == 0)
    if where == 4:
        return regions.table(b, element, count, b.dice.choice((b.target.constant_space, b.target.global_space)))
    return regions.local(b, element, count) if where == 1 else regions.shared(b, element, count)


def _at(b: Builder, handle: Handle, offset: int) -> tuple[Value, int]:
    handle = regions.recast(b, handle) if b.dice.chance(0.2) else handle
    align = common_alignment(handle.align, offset)
    return b.offset(handle.address, offset), min(align, b.alignment(align))


@FAMILY.feature(4)
def load_or_store(b: Builder) -> None:
    regions.access(b, regions.some_handle(b))


@FAMILY.feature(2)
def converted(b: Builder) -> None:
    """An extending load or a truncating store."""
    type_ = b.palette.leaf(b.dice)
    handle = regions.some_handle(b, type_)
    is_float = not is_integer(type_)
    access_as(b, handle, shaped(type_, b.dice.choice(b.palette.all_floats if is_float else (I32, I64, I16, I8))))


def access_as(b: Builder, handle: Handle, other: Type) -> None:
    type_ = handle.element
    if handle.regions and b.dice.chance(0.4):
        b.store(cast(b, b.dice, b.variable(other), type_) or b.operand(type_), *regions.place(b, handle))
        regions.touch(handle)
    else:
        value = regions.read(b, handle)
        b.offer(cast(b, b.dice, value, other) or value)


@FAMILY.feature(2)
def punned(b: Builder) -> None:
    """Stores one type and loads another from the same bytes."""
    types = [type_ if b.layout.bits(type_ := b.palette.leaf(b.dice)) % 8 == 0 else I32 for _ in range(2)]
    size = max(map(b.layout.store_size, types)) + b.dice.choice((0, 4, 8))
    handle = _bytes(b, size, writable=True)
    stored, loaded = (_at(b, handle, b.dice.below(size - b.layout.store_size(type_) + 1)) for type_ in types)
    b.store(b.operand(types[0]), *stored)
    b.offer(b.load(types[1], *loaded))


@FAMILY.feature(2)
def piecewise(b: Builder) -> None:
    """A word that is stored or loaded in pieces, in either byte order, for the combiner to merge."""
    dice = b.dice
    piece, count = dice.choice(((I8, 2), (I8, 4), (I16, 2), (I32, 2), (I16, 4), (I8, 3)))
    size, is_store = piece.bits // 8, dice.chance(0.5)
    word = dice.choice([type_ for type_ in (I16, I32, I64) if type_.bits >= count * piece.bits])
    handle = _bytes(b, count * size, writable=is_store)
    places = list(range(count))[:: dice.choice((1, -1))]
    if dice.chance(0.15):
        places[dice.below(count)] = dice.below(count)
    value = b.variable(word) if is_store else number(word, 0)
    for at, place in enumerate(places):
        address = _at(b, handle, place * size)
        if is_store:
            b.store(b.resize(b.binary(dice.choice(("lshr", "ashr")), value, at * piece.bits), piece), *address)
            regions.touch(handle)
        else:
            part = b.resize(b.load(piece, *address), word, "sext" if dice.chance(0.15) else "zext")
            value = b.binary("or", value, b.binary("shl", part, at * piece.bits)) if at else part
    if not is_store:
        b.offer(value)


@FAMILY.feature(2)
def updated(b: Builder) -> None:
    """A load, a change to some bits or one element, and a store to the same place, which can be narrowed."""
    dice, type_ = b.dice, b.palette.integer(b.dice)
    handle = regions.some_handle(b, type_, writable=True)
    address = regions.place(b, handle)
    value = b.load(type_, *address)
    if dice.chance(0.2):
        regions.write(b, handle)
    if isinstance(type_, VectorType) and dice.chance(0.6):
        value = b.emit("insertelement", type_, value, b.operand(type_.element), b.index(type_.count))
    else:
        start = 8 * dice.below(max(width(type_) // 8, 1))
        mask, op = dice.choice((0xFF, 0xFFFF, 0xFFFFFFFF, 0x10)) << start, dice.choice(("and", "or", "xor"))
        value = b.binary(op, value, ~mask if op == "and" else mask)
        if op == "and" and dice.chance(0.7):
            value = b.binary("or", value, b.binary("and", b.binary("shl", b.variable(type_), start), mask))
    b.store(value, *address)
    regions.touch(handle)


@FAMILY.feature(3)
def block_copy(b: Builder) -> None:
    dice = b.dice
    op, size = (
        dice.choice(("memcpy", "memmove", "memset")),
        dice.choice((dice.between(1, 40), 16, 32, 7, dice.between(120, 160))),
    )
    slack = dice.choice((0, 1, 4, 8, 16))
    target = _bytes(b, size + slack, writable=True)
    type_ = dice.choice((I64, I32, I64, I16))
    length = b.fresh(type_, size + 1) if dice.chance(0.4) else number(type_, size)
    into, into_align = _at(b, target, dice.choice((0, slack)))
    if op == "memset":
        b.move(op, into, b.operand(I8), length, (into_align,), dice.chance(0.1))
    else:
        source = target if op == "memmove" and dice.chance(0.7) else _bytes(b, size + slack, writable=False)
        out_of, align = (
            (b.element(I8, source.address, b.index(slack + 1)), 1)
            if dice.chance(0.3)
            else _at(b, source, dice.choice((slack, 0)))
        )
        b.move(op, into, out_of, length, (into_align, align), dice.chance(0.1))
    regions.touch(regions.keep(b, target))


@FAMILY.feature(1)
def aggregate_copy(b: Builder) -> None:
    """A load and a store of a large value, between ranges that may overlap."""
    dice, element = b.dice, _plain(b)
    step = b.layout.size(element)
    array = ArrayType(dice.choice((24, 64, 128, 136, 192)) // step, element)
    type_ = StructType([array, element]) if dice.chance(0.3) else array
    slack = step * dice.between(1, 4)
    target = _bytes(b, b.layout.size(type_) + slack, writable=True)
    source = target if dice.chance(0.6) else _bytes(b, b.layout.size(type_) + slack, writable=False)
    offsets = (0, slack)[:: dice.choice((1, -1))]
    value = b.load(type_, *_at(b, source, offsets[0]), flags=dice.some(("volatile",), 0.1))
    if dice.chance(0.2):
        regions.write(b, target)
    b.store(value, *_at(b, target, offsets[1]))
    regions.touch(target)


@FAMILY.feature(3)
def neighbours(b: Builder) -> None:
    """Adjacent accesses, in any order, for the vectorizer to merge."""
    dice = b.dice
    element = b.palette.leaf(dice) if dice.chance(0.5) else _plain(b)
    count = min(dice.choice((2, 4, 3, 8, 4)), max(2, 128 // b.layout.size(element)))
    where = dice.below(4)
    handle = regions.shared(b, element, count) if where == 3 else regions.buffer(b, element, count, where != 2)
    order = sorted(range(count), key=lambda at: dice.byte()) if dice.chance(0.4) else range(count)
    storing = bool(handle.regions) and dice.chance(0.4)
    for at in order:
        address, align = _at(b, handle, at * b.layout.size(element))
        if storing != (bool(handle.regions) and dice.chance(0.1)):
            b.store(b.operand(element), address, align)
            regions.touch(handle)
        else:
            b.offer(b.load(element, address, align))


@FAMILY.feature(3)
def narrow_index(b: Builder) -> None:
    """Indices computed in a few bits, into a table so large that any of them is in bounds."""
    dice, element = b.dice, _plain(b)
    narrow, signed = dice.choice((I8, I8, I8, integer(4))), dice.chance(0.3)
    size, count = b.layout.size(element), 1 << narrow.bits
    promises = ("noalias", "readonly") if dice.chance(0.3) else ()
    base: Value = b.argument(PTR, numbers.noise(dice.seed, 1, (count + 16) * size), promises)
    origin = count // 2 if signed else 0  # A signed index reaches as far back as forward.
    base = b.offset(base, (origin + dice.choice((0, 0, 1, 3))) * size)
    if dice.chance(0.3):
        base = b.element(element, base, b.fresh(I64, 4))
    seed = b.fresh(narrow) if not dice.chance(0.3) or b.careful else b.variable(narrow)
    if dice.chance(0.4):  # The arithmetic is wider than the index, which is cut from it.
        seed = b.resize(seed, dice.choice((I32, I64, I16)), dice.choice(("zext", "sext")))
    first = dice.choice((1, 0, dice.below(count), count - 1, 5))
    for step in range(dice.between(1, 3)):
        op = dice.choice(("add", "add", "add", "or", "sub"))
        flags = flags_for(b, op) + flags_for(b, op) + flags_for(b, op)
        index: Value = b.binary(op, seed, first - step if op == "sub" else first + step, *dict.fromkeys(flags))
        index = b.resize(index, narrow)
        if not signed or dice.chance(0.7):
            index = b.resize(index, dice.choice((I64, I64, I32)), "sext" if signed else "zext")
        # Twice the size holds only for even indices. The repair of the kernel then finds inputs that give those.
        align = size * (2 if dice.chance(0.3) and not b.careful else 1)
        b.offer(b.load(element, b.element(element, base, index, flags=dice.some(("inbounds",), 0.4)), align))


@FAMILY.feature(2)
def masked(b: Builder) -> None:
    """The elements that a mask chooses: in their places, packed together, or each at an address of its own."""
    dice = b.dice
    element, count = dice.choice((I32, I64, I16, I8, FLOAT, DOUBLE)), dice.choice((4, 8, 2, 3, 16))
    type_ = VectorType(min(count, 256 // width(element)), element)
    op = dice.choice(("load", "store", "load", "store", "gather", "scatter", "expandload", "compressstore"))
    writes, mask = (
        op.endswith(("store", "scatter")),
        (b.constant if dice.chance(0.4) else b.variable)(shaped(type_, I1)),
    )
    handle = regions.buffer(b, type_, 1, writes) if dice.chance(0.5) else regions.anywhere(b, type_, writes)
    address, align = regions.place(b, handle)
    if op in ("gather", "scatter"):
        indices = b.fresh(shaped(type_, I32), type_.count)
        address, align = (
            b.emit("getelementptr", shaped(type_, address.type), address, indices, subject=element),
            min(align, width(element) // 8),
        )
    is_dense = op in ("expandload", "compressstore")
    if is_dense:
        address = b.to_space(address, GENERIC)
    name = f"llvm.masked.{op}.{mangled(type_)}" + ("" if is_dense else f".{mangled(address.type)}")
    operands = (address, mask) if is_dense else (address, number(I32, min(align, 32)), mask)
    if writes:
        b.call(name, VOID, b.operand(type_), *operands)
        regions.touch(handle)
    else:
        b.offer(b.call(name, type_, *operands, b.operand(type_)))
