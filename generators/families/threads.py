"""Threads together: barriers, atomics, shuffles and votes, with results that no order can change."""

from __future__ import annotations

from generators import regions
from generators.builder import Builder, Handle
from generators.calling import parts_of, taken_among
from generators.family import KERNELS, Family
from generators.intrinsics import intrinsics_named
from generators.numbers import number
from warpsmith.backends.targets import GENERIC, NVPTX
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
    I128,
    VOID,
    ArrayType,
    FloatType,
    StructType,
    Type,
    mangled,
    pointer,
)

FAMILY = Family("threads", KERNELS)
_COMMUTING = ("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax")
INTEGER_OPERATIONS = (*_COMMUTING, "xchg", "nand", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat")
FLOAT_OPERATIONS = ("fadd", "fadd", "fsub", "fmin", "fmax", "xchg", "fminimum", "fmaximum")
_ORDERINGS = ("monotonic", "seq_cst", "acquire", "release", "acq_rel")
_REGISTERS = ("tid.x", "ctaid.x", "ntid.x", "nctaid.x", "laneid", "warpsize", "tid.y", "ntid.z", "ctaid.y")
_MASKS = ("eq", "lt", "le", "gt", "ge")


def scopes_of(b: Builder) -> list[str]:
    """The syncscopes that this kernel may use. The system's has no name."""
    own = b.tuning.scopes if b.kernel.orders_accesses else ()
    return [one for one in ("", *own) if one != "cluster" or b.kernel.has_clusters]


def _ordering(b: Builder, *allowed: str, is_private: bool = True) -> str:
    """Memory that other threads use gets a scope that has them all."""
    scopes = [one for one in scopes_of(b) if is_private or one in ("", b.tuning.device_scope)]
    scope = b.dice.choice(scopes) if b.dice.chance(0.5) else ""
    return (f'syncscope("{scope}") ' if scope else "") + b.dice.choice(allowed or _ORDERINGS)


def _integer_type(b: Builder) -> Type:
    return b.dice.choice((I32, I64, I16, I8, I32, I64, I128 if b.kernel.has_wide_atomics else I32))


def _own_cell(b: Builder, type_: Type) -> tuple[Value, int]:
    """Memory that atomics can reach, and that only this thread does."""
    size = b.layout.size(type_)
    handle: Handle = regions.shared(b, type_, 2) if b.dice.chance(0.4) else regions.buffer(b, type_, 2)
    if handle.align < size or b.target.local_space in handle.spaces:
        handle = regions.buffer(b, type_, 2)
    regions.touch(handle)
    return regions.place(b, regions.recast(b, handle) if b.dice.chance(0.4) else handle)[0], size


def barrier(b: Builder) -> None:
    scope = b.target.barrier_scope
    if scope:
        b.emit("fence", VOID, ordering=f'syncscope("{scope}") release')
    b.call(b.target.barrier, VOID)
    if scope:
        b.emit("fence", VOID, ordering=f'syncscope("{scope}") acquire')


@FAMILY.feature(4)
def own_atomic(b: Builder) -> None:
    type_ = b.dice.choice(b.palette.all_floats) if b.dice.chance(0.25) else _integer_type(b)
    operations = FLOAT_OPERATIONS if isinstance(type_, FloatType) else INTEGER_OPERATIONS
    op = b.dice.choice([op for op in operations if b.kernel.has(op)])
    address, align = _own_cell(b, type_)
    old = b.emit("atomicrmw", type_, address, b.operand(type_), operation=op, ordering=_ordering(b), align=align)
    if not b.dice.chance(0.2):
        b.offer(old)


@FAMILY.feature(2)
def compare_exchange(b: Builder) -> None:
    type_ = _integer_type(b)
    address, align = _own_cell(b, type_)
    expected = b.select(b.condition(), b.load(type_, address, align), b.operand(type_))
    ordering = f"{_ordering(b)} {b.dice.choice(_ORDERINGS[:3])}"
    pair = b.emit(
        "cmpxchg", StructType([type_, I1]), address, expected, b.operand(type_), ordering=ordering, align=align
    )
    for index in b.dice.choice(((0,), (1,), (0, 1))):
        b.offer(b.emit("extractvalue", (type_, I1)[index], pair, indices=(index,)))


@FAMILY.feature(2)
def atomic_load_or_store(b: Builder) -> None:
    type_ = b.dice.choice((I32, I64, I16, I8, FLOAT, DOUBLE))
    address, align = _own_cell(b, type_)
    ordered = b.kernel.orders_accesses
    relaxed = ("monotonic", "unordered")
    for_store = (*relaxed, "release", "seq_cst") if ordered else relaxed
    for_load = (*relaxed, "acquire", "seq_cst") if ordered else relaxed
    if b.dice.chance(0.5):
        ordering = _ordering(b, *for_store)
        b.store(b.operand(type_), address, align, flags=("atomic",), ordering=ordering)
    if ordered and b.dice.chance(0.3):
        b.emit("fence", VOID, ordering=_ordering(b, *_ORDERINGS[1:]))
    ordering = _ordering(b, *for_load)
    b.offer(b.load(type_, address, align, flags=("atomic",), ordering=ordering))


@FAMILY.feature(2)
def contended_atomic(b: Builder) -> None:
    """Many threads update a few cells with one operation that commutes, and ignore what it returns."""
    type_, op, kernel = b.dice.choice((I32, I64, I16, I8)), b.dice.choice(_COMMUTING), b.kernel
    size, value = b.layout.size(type_), b.variable(type_)
    array = regions.shared_array(b, type_) if b.uniform and b.dice.chance(0.4) else None
    if array is None or array.align < size:
        space = b.dice.choice((GENERIC, b.target.global_space))
        cells = b.argument(pointer(space), kernel.data(b.dice, ArrayType(16, type_), 1))
        b.emit(
            "atomicrmw",
            type_,
            b.element(type_, cells, b.fresh(I32, 16)),
            value,
            operation=op,
            ordering=_ordering(b, is_private=False),
            align=size,
        )
        return
    own = b.element(type_, array.address, b.thread_in_block())
    b.store(b.operand(type_), own, size)
    barrier(b)
    cell = b.element(type_, array.address, b.fresh(I32, kernel.launch.block))
    b.emit("atomicrmw", type_, cell, value, operation=op, ordering=_ordering(b, is_private=False), align=size)
    barrier(b)
    b.offer(b.load(type_, own, size))


@FAMILY.feature(2)
def exchange(b: Builder) -> None:
    """Each thread publishes a value in shared memory, and after a barrier reads another's."""
    value = b.anything()
    if not b.uniform or not (array := regions.shared_array(b, value.type)):
        b.offer(value)
        return
    base = b.to_space(array.address, GENERIC) if b.dice.chance(0.3) else array.address
    align = common_alignment(array.align, b.layout.size(value.type))
    b.store(value, b.element(value.type, base, b.thread_in_block()), align)
    barrier(b)
    b.offer(b.load(value.type, b.element(value.type, base, b.index(b.kernel.launch.block)), align))
    if not b.is_outermost:  # In a loop, the next store must wait for these loads.
        barrier(b)


def _whole_warps(b: Builder) -> Value | None:
    """The mask of a warp, if every warp is complete and all its threads are here."""
    block = b.kernel.launch.block
    return number(I32, (1 << min(block, 32)) - 1) if b.uniform and (block < 32 or block % 32 == 0) else None


@FAMILY.feature(2, targets=(NVPTX,))
def shuffle(b: Builder) -> None:
    if not (mask := _whole_warps(b)) or b.kernel.launch.block < 32:
        special_register(b)
        return
    dice = b.dice
    mode, type_ = dice.choice(("bfly", "up", "down", "idx")), dice.choice((I32, FLOAT))
    segment = dice.choice((32, 16, 8, 2))
    shape = number(I32, 32 - segment << 8 | (0 if mode == "up" else 31))
    name = f"llvm.nvvm.shfl.sync.{mode}.{mangled(type_)}"
    arguments = mask, b.variable(type_), b.resize(b.index(32), I32), shape
    if not dice.chance(0.3):
        b.offer(b.call(name, type_, *arguments))
        return
    pair = b.call(name + "p", StructType([type_, I1]), *arguments)
    for index, field in enumerate((type_, I1)):
        b.offer(b.emit("extractvalue", field, pair, indices=(index,)))


@FAMILY.feature(2, targets=(NVPTX,))
def vote(b: Builder) -> None:
    if not (mask := _whole_warps(b)):
        special_register(b)
        return
    way = b.dice.below(4 if b.kernel.sm >= 80 else 3)
    if way == 0:
        mode = b.dice.choice(("ballot", "any", "all", "uni"))
        b.offer(b.call(f"llvm.nvvm.vote.{mode}.sync", I32 if mode == "ballot" else I1, mask, b.condition()))
    elif way == 1:
        b.offer(b.call(f"llvm.nvvm.barrier0.{b.dice.choice(('popc', 'and', 'or'))}", I32, b.resize(b.condition(), I32)))
    elif way == 2:
        type_ = b.dice.choice((I32, I64))
        b.offer(b.call(f"llvm.nvvm.match.any.sync.{type_}", I32, mask, b.fresh(type_, 5)))
    else:
        op = b.dice.choice([op for op in _COMMUTING if op != "sub"])
        b.offer(b.call(f"llvm.nvvm.redux.sync.{op}", I32, b.fresh(I32) if b.careful else b.variable(I32), mask))


@FAMILY.feature(1, targets=(NVPTX,))
def other_collective(b: Builder) -> None:
    """Those of the table that take a mask and a value, or that make a whole block meet."""
    names = r"match\.all\.sync\..*|redux\.sync\.f.*|bar\.warp\.sync|barrier\.cta\.(sync|red\.\w+)(\.aligned)?\.all"
    if not (mask := _whole_warps(b)) or not (
        call := taken_among(b, intrinsics_named(NVPTX, rf"llvm\.nvvm\.({names})"))
    ):
        special_register(b)
        return
    name, result, types = call.intrinsic.name, call.intrinsic.result, [one.type for one in call.intrinsic.operands]
    if "barrier" in name:
        operands = [number(I32, b.dice.below(16)), *[b.condition() for _ in types[1:]]]
    elif "redux" in name:
        operands = [b.fresh(FLOAT), mask]
    else:
        operands = [mask, *[b.fresh(one, b.dice.between(1, 2)) for one in types[1:]]]
    for part in parts_of(b, b.call(name, result, *operands)):
        b.offer(part)


@FAMILY.feature(1, targets=(NVPTX,))
def scoped_atomic(b: Builder) -> None:
    """What CUDA's `atomicAdd_block` and its kin become."""
    options = intrinsics_named(NVPTX, r"llvm\.nvvm\.atomic\.(?!m(in|ax))\w+\.gen\..\.\w+\.(i|f(32|64)).*\.p0")
    if not (call := taken_among(b, options)):
        own_atomic(b)
        return
    intrinsic = call.intrinsic
    address = b.to_space(_own_cell(b, intrinsic.result)[0], GENERIC)
    b.offer(b.call(intrinsic.name, intrinsic.result, address, *[b.operand(one.type) for one in intrinsic.operands[1:]]))


@FAMILY.feature(1, targets=(NVPTX,))
def special_register(b: Builder) -> None:
    name = f"lanemask.{b.dice.choice(_MASKS)}" if b.dice.chance(0.25) else b.dice.choice(_REGISTERS)
    b.offer(b.call(f"llvm.nvvm.read.ptx.sreg.{name}", I32))
