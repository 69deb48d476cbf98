"""Makes memory in each address space, and reads and writes it through handles."""

from __future__ import annotations

from dataclasses import replace

from generators.builder import Builder, Handle, Region
from generators.kernel import MOST_ALIGNMENT
from generators.numbers import expression, number
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import common_alignment, round_up
from warpsmith.ir.model import Attributes, Filler, Symbol, Value, Variable
from warpsmith.ir.types import I8, I64, ArrayType, StructType, Type, is_aggregate, members, pointer, space_of

_MOST_BYTES = 160  # In a region, unless one element is larger.
_SHARED_BYTES = 40 << 10
_GEP_FLAGS = ((), ("inbounds",), ("inbounds",), ("inbounds", "nuw"), ("nusw",), ("nuw",))


def size_of(b: Builder, handle: Handle) -> int:
    return handle.count * b.layout.size(handle.element)


def count_for(b: Builder, element: Type) -> int:
    return max(1, min(b.dice.choice((1, 2, 4, 4, 3, 8)), _MOST_BYTES // b.layout.size(element)))


def keep(b: Builder, handle: Handle) -> Handle:
    """Lets later records use a handle."""
    b.scopes[-1].handles.append((b.tag, handle))
    return handle


def private(b: Builder, address: Value, element: Type, count: int, align: int, space: int) -> Handle:
    """Initializes memory that only this thread can see, and has it read back if more is stored there."""
    region = Region()
    handle = Handle(address, element, count, align, frozenset([space]), (region,))
    initialize(b, handle)
    region.dirty = False
    b.at_scope_end(lambda: read_back(b, handle) if region.dirty else None)
    return handle


def initialize(b: Builder, handle: Handle) -> None:
    dice, whole = b.dice, ArrayType(handle.count, handle.element)
    if handle.count > 2 and dice.chance(0.5):
        table = buffer(b, handle.element, handle.count, writable=False)
        b.move("memcpy", handle.address, table.address, number(I64, size_of(b, handle)), (handle.align, table.align))
    elif handle.count > 4 or dice.chance(0.15):
        b.store(b.constant(whole), handle.address, handle.align)
    else:
        for index in range(handle.count):
            value = b.operand(handle.element) if index < 2 else b.constant(handle.element)
            b.store(value, *place(b, handle, number(I64, index)))


def read_back(b: Builder, handle: Handle) -> None:
    """Observes every element of a small region, or two of a larger one that each thread picks for itself."""
    is_small = handle.count <= 3
    for at in range(handle.count if is_small else 2):
        index = number(I64, at) if is_small else b.fresh(I64, handle.count)
        b.observe(b.load(handle.element, *place(b, handle, index)))


def local(b: Builder, element: Type, count: int, early: bool = True) -> Handle:
    align = b.alignment(b.layout.align(element))
    if count > 1 and b.dice.chance(0.25):
        address = b.alloca(element, align, number(I64, count), early=early)
    else:
        address = b.alloca(ArrayType(count, element) if count > 1 else element, align, early=early)
    return private(b, address, element, count, align, b.target.local_space)


def buffer(b: Builder, element: Type, count: int, writable: bool = True) -> Handle:
    """A new kernel argument, with a slice for each thread."""
    kernel, whole = b.kernel, ArrayType(count, element)
    space = b.target.global_space if b.dice.chance(0.4) else GENERIC
    promises: Attributes
    if writable:
        promises = ("noalias",) if b.dice.chance(0.3) else ()
    else:
        promises = () if b.dice.chance(0.3) else ("noalias", "readonly")
    address: Value = b.argument(pointer(space), kernel.data(b.dice, whole, kernel.launch.threads), promises)
    align = MOST_ALIGNMENT
    if kernel.launch.threads > 1:
        address, align = b.element(whole, address, b.thread()), common_alignment(align, b.layout.size(whole))
    regions = (Region(),) if writable else ()
    return Handle(address, element, count, align, frozenset([b.target.global_space]), regions, not writable)


def define(
    b: Builder, type_: Type, initializer: Value, space: int, constant: bool = False, align: int = 0, stem: str = "g"
) -> Variable:
    """One whose name has another stem is local to the module, since the target may be unable to spell that."""
    linkage = b.dice.choice(((), ("internal",), ("private",), ("internal",), ("weak_odr",)))
    if space == GENERIC and not b.tuning.has_generic_variables:
        space = b.target.global_space
    if space == b.target.shared_space or b.target.is_shader or stem != "g":
        linkage = ("internal",)
    align = align or b.alignment(b.layout.align(type_))
    variable = Variable(b.kernel.name(stem), type_, initializer, space, constant, align, linkage)
    b.kernel.variables.append(variable)
    return variable


def shared_array(b: Builder, slot: Type, align: int = 0) -> Variable | None:
    """An array with one element for each thread of a block, or None if shared memory is full."""
    kernel, type_ = b.kernel, ArrayType(b.kernel.launch.block, slot)
    if kernel.shared_bytes + b.layout.size(type_) > _SHARED_BYTES:
        return None
    kernel.shared_bytes += round_up(b.layout.size(type_), MOST_ALIGNMENT)
    return define(b, type_, Filler(type_, "undef"), b.target.shared_space, align=align)


def shared(b: Builder, element: Type, count: int) -> Handle:
    whole = ArrayType(count, element)
    if not (variable := shared_array(b, whole)):
        return local(b, element, count)
    address: Value = variable.address
    align = variable.align
    if b.kernel.launch.block > 1:
        address = b.element(whole, address, b.thread_in_block())
        align = common_alignment(align, b.layout.size(whole))
    return private(b, address, element, count, align, variable.space)


def table(b: Builder, element: Type, count: int, space: int, stem: str = "g") -> Handle:
    """An initialized variable. Only a launch of one thread may write it."""
    whole = ArrayType(count, element) if count > 1 or b.dice.chance(0.2) else element
    constant = space == b.target.constant_space or b.dice.chance(0.2)
    variable = define(b, whole, b.constant(whole), space, constant, stem=stem)
    handle = Handle(variable.address, element, count, variable.align, frozenset([space or b.target.global_space]))
    if constant or b.kernel.launch.threads > 1:
        return replace(handle, invariant=True)
    writable = replace(handle, regions=(Region(),))
    b.at_scope_end(lambda: read_back(b, writable) if writable.regions[0].dirty else None)
    return writable


def anywhere(b: Builder, element: Type, writable: bool = False) -> Handle:
    """New memory in any space."""
    count, target = count_for(b, element), b.target
    where = b.dice.below(4 if writable else 7)
    if where in (0, 3, 4):
        return buffer(b, element, count, where != 4)
    if where in (1, 2):
        return local(b, element, count) if where == 1 else shared(b, element, count)
    return table(
        b, element, count, target.constant_space if where == 5 else b.dice.choice((target.global_space, GENERIC))
    )


def some_handle(b: Builder, element: Type | None = None, writable: bool = False) -> Handle:
    found = b.find_handle(lambda handle: element in (None, handle.element) and bool(handle.regions or not writable))
    if found and not b.dice.chance(0.25):
        return found
    return keep(b, anywhere(b, element or b.palette.any(b.dice), writable))


def in_space(b: Builder, handle: Handle, space: int) -> Handle:
    address = handle.address
    if space_of(address.type) == space:
        return handle
    if isinstance(address, Symbol) and b.dice.chance(0.5):
        return replace(handle, address=expression("addrspacecast", pointer(space), address))
    return replace(handle, address=b.to_space(address, space))


def recast(b: Builder, handle: Handle) -> Handle:
    """The same memory through the generic space, or through its own if that is known."""
    if space_of(handle.address.type) != GENERIC:
        return in_space(b, handle, GENERIC)
    return in_space(b, handle, min(handle.spaces)) if len(handle.spaces) == 1 and not handle.movable else handle


def place(b: Builder, handle: Handle, index: Value | None = None) -> tuple[Value, int]:
    """The address of an element, and its alignment."""
    index = index or b.index(handle.count)
    size = b.layout.size(handle.element)
    if index == number(index.type, 0):
        return handle.address, handle.align
    flags, align = b.dice.choice(_GEP_FLAGS), common_alignment(handle.align, size)
    if b.dice.chance(0.3):
        return b.element(ArrayType(handle.count, handle.element), handle.address, 0, index, flags=flags), align
    return b.element(handle.element, handle.address, index, flags=flags), align


def part(b: Builder, handle: Handle) -> tuple[Type, Value, int]:
    """An element, or a member of one: its type, address and alignment."""
    type_, (address, align) = handle.element, place(b, handle)
    while is_aggregate(type_) and not b.dice.chance(0.25):
        if isinstance(type_, StructType):
            field = b.dice.below(len(type_.fields))
            address, align = (
                b.element(type_, address, 0, field),
                common_alignment(align, b.layout.offsets(type_)[field]),
            )
            type_ = type_.fields[field]
        else:
            address, type_ = b.element(type_, address, 0, b.index(len(members(type_)))), members(type_)[0]
            align = common_alignment(align, b.layout.size(type_))
    return type_, address, min(align, b.alignment(b.layout.align(type_)) if not b.dice.chance(0.3) else align)


def _qualifiers(b: Builder, handle: Handle, is_load: bool) -> dict[str, tuple[str, ...]]:
    if b.dice.chance(0.12):
        return {"flags": ("volatile",)}
    return {"metadata": ("!invariant.load !{}",)} if is_load and handle.invariant and b.dice.chance(0.4) else {}


def read(b: Builder, handle: Handle) -> Value:
    type_, address, align = part(b, handle)
    return b.load(type_, address, align, **_qualifiers(b, handle, is_load=True))


def read_byte(b: Builder, handle: Handle) -> Value:
    """Any byte, as a union would read it: padding too."""
    return b.load(I8, b.element(I8, handle.address, b.index(size_of(b, handle))), 1)


def write(b: Builder, handle: Handle) -> None:
    type_, address, align = part(b, handle)
    b.store(b.operand(type_), address, align, **_qualifiers(b, handle, is_load=False))
    touch(handle)


def touch(handle: Handle) -> None:
    for region in handle.regions:
        region.dirty = True


def access(b: Builder, handle: Handle) -> None:
    """Reads or writes through a handle, so that it matters to the result."""
    if handle.regions and b.dice.chance(0.4):
        write(b, handle)
    else:
        b.offer(read(b, handle))


def common(b: Builder, handles: list[Handle]) -> list[Handle]:
    """The handles in one address space, so that they can meet in a select or a phi."""
    spaces = {space_of(handle.address.type) for handle in handles}
    return (
        handles if len(spaces) == 1 and not b.dice.chance(0.3) else [in_space(b, handle, GENERIC) for handle in handles]
    )


def merged(address: Value, handles: list[Handle]) -> Handle:
    """A handle that may be any of these."""
    writable = all(handle.regions for handle in handles)
    return Handle(
        address,
        handles[0].element,
        min(handle.count for handle in handles),
        min(handle.align for handle in handles),
        frozenset().union(*[handle.spaces for handle in handles]),
        tuple(region for handle in handles for region in handle.regions) if writable else (),
        all(handle.invariant for handle in handles),
        any(handle.movable for handle in handles),
    )
