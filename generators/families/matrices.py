"""Matrices that a whole warp holds: `mma`, `wmma`, `ldmatrix` and their kin. Their floats make every sum exact."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from generators import regions
from generators.builder import Builder
from generators.calling import parts_of, taken_among
from generators.families.control import only_if
from generators.families.threads import barrier, special_register
from generators.family import Family
from generators.intrinsics import Call, Intrinsic, intrinsics_named
from generators.numbers import number
from oracles.reference.inline import forms_in
from warpsmith.backends.targets import GENERIC, NVPTX
from warpsmith.ir.model import Filler, Instruction, Local, Symbol, Value
from warpsmith.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I8,
    I32,
    PTR,
    ArrayType,
    Type,
    VectorType,
    pointer,
    space_of,
)

FAMILY = Family("matrices", (NVPTX,), share=0.12, launches=((1, 32), (1, 64), (2, 32)))
_WARP, _ALIGN = 32, 32
_ELEMENTS: dict[str, Type] = {"f16": HALF, "bf16": BFLOAT, "tf32": FLOAT, "f32": FLOAT, "f64": DOUBLE}
_ELEMENTS |= {"s8": I8, "u8": I8, "s32": I32}
_BELOW = 2  # Floats are quarters below this.


def _has_whole_warps(b: Builder) -> bool:
    return b.uniform and b.kernel.launch.block % _WARP == 0


def _used(b: Builder, results: Sequence[Value]) -> None:
    """Often by only some threads, which tempts the compiler to compute them there."""
    if b.dice.chance(0.4):
        with only_if(b, b.condition()):
            b.observe(b.dice.choice(results))
    else:
        for one in results:
            b.offer(one)


@cache
def _products() -> list[Intrinsic]:
    def is_modelled(one: Intrinsic) -> bool:
        operands: tuple[Value, ...] = (Symbol(PTR, one.name), *(Local(operand.type, "") for operand in one.operands))
        forms = forms_in(Instruction("call", one.result, operands))
        return bool(forms) and not re.search(r"m8n8k4.*f(16|32)|e[45]m[23]|\.b1", one.name)

    return list(filter(is_modelled, intrinsics_named(NVPTX, r"llvm\.nvvm\.mma\.m\d+n8k\d+\.row\.col\..*")))


def _register(b: Builder, type_: Type, packed: Type | None) -> Value:
    """`packed` is the floats that an integer register holds."""
    if type_ == I32 and not packed:
        return b.fresh(I32) if b.careful else b.variable(I32)
    return b.input(
        type_, b.kernel.tame_data(b.dice, packed if packed and type_ == I32 else type_, b.kernel.launch.threads, _BELOW)
    )


@FAMILY.feature(4)
def product(b: Builder) -> None:
    if not _has_whole_warps(b) or not (call := taken_among(b, _products())):
        special_register(b)
        return
    intrinsic = call.intrinsic
    packed = {"bf16": VectorType(2, BFLOAT), "tf32": FLOAT}.get(intrinsic.name.rpartition(".")[2])
    _used(
        b,
        parts_of(
            b, b.call(intrinsic.name, intrinsic.result, *[_register(b, one.type, packed) for one in intrinsic.operands])
        ),
    )


@FAMILY.feature(2)
def transfer(b: Builder) -> None:
    """Each thread has a row of eight halves in shared memory, and names that or a neighbour's."""
    options = intrinsics_named(NVPTX, r"llvm\.nvvm\.(ld|st)matrix\.sync\.aligned\.m8n8\..*")
    row = VectorType(4, I32)
    call = taken_among(b, options) if _has_whole_warps(b) and b.is_outermost else None
    if not call or not (rows := regions.shared_array(b, row, 16)):
        special_register(b)
        return
    intrinsic, own = call.intrinsic, b.element(row, rows.address, b.thread_in_block())
    b.store(b.fresh(row), own, 16)
    barrier(b)
    named = b.element(row, rows.address, b.binary("xor", b.thread_in_block(), b.dice.below(_WARP)))
    address = b.to_space(named, space_of(intrinsic.operands[0].type))
    results = parts_of(
        b, b.call(intrinsic.name, intrinsic.result, address, *[b.variable(I32) for _ in intrinsic.operands[1:]])
    )
    if not results:
        barrier(b)
    _used(b, results or [b.load(row, own, 16)])


def _tiles(b: Builder, element: Type, count: int, space: int) -> Value:
    """This warp's part of a new buffer, or of shared memory that is not initialized."""
    kernel, tile = b.kernel, ArrayType(count, element)
    if space == b.target.shared_space:
        whole = ArrayType(kernel.launch.block // _WARP, tile)
        kernel.shared_bytes += b.layout.size(whole)
        base, thread = (
            regions.define(b, whole, Filler(whole, "undef"), space, align=_ALIGN).address,
            b.thread_in_block(),
        )
        return b.element(tile, base, b.binary("lshr", thread, 5))
    all_of_them = VectorType(count * kernel.launch.threads // _WARP, element)
    data = (
        kernel.data(b.dice, all_of_them, 1)
        if element in (I8, I32)
        else kernel.tame_data(b.dice, all_of_them, 1, _BELOW)
    )
    return b.element(tile, b.argument(pointer(space), data), b.binary("lshr", b.thread(), 5))


def _moving(b: Builder, stem: str, type_: str, extent: tuple[int, int], *values: Value) -> list[Value] | None:
    """A `wmma.load` or, with values, a `wmma.store`. None if the processor lacks it."""
    element, (lines, leading) = _ELEMENTS[type_], extent[:: 1 if stem.endswith("row") else -1]
    may_share = values and b.is_outermost and b.kernel.shared_bytes < 16 << 10
    space = b.dice.choice((GENERIC, b.target.global_space, *([b.target.shared_space] if may_share else [])))
    unit, has_stride = _ALIGN // b.layout.size(element), b.dice.chance(0.5)
    stride = unit * (-(-leading // unit) + b.dice.below(2)) if has_stride else leading
    found = intrinsics_named(NVPTX, re.escape(f"{stem}{'.stride' if has_stride else ''}.{type_}.p{space}"))
    if not found or not b.kernel.takes(Call(found[0])):
        return None
    tile = _tiles(b, element, lines * stride, space)
    operands = (*values, number(I32, stride)) if has_stride else values
    parts = parts_of(b, b.call(found[0].name, found[0].result, tile, *operands))
    if space == b.target.shared_space:
        barrier(b)
        place = b.binary("add", b.binary("mul", b.fresh(I32, lines), stride), b.fresh(I32, leading))
        b.offer(b.load(element, b.element(element, tile, place), b.layout.size(element)))
    return parts


@FAMILY.feature(3)
def opaque_product(b: Builder) -> None:
    """From memory to memory, since nothing says which thread has which element."""
    options = intrinsics_named(NVPTX, r"llvm\.nvvm\.wmma\.(?!m8n8k(32|128))\w+\.mma\.(?!.*f(16|32)\.satfinite).*")
    if not _has_whole_warps(b) or len(b.kernel.arguments) > 16 or not (call := taken_among(b, options)):
        special_register(b)
        return
    intrinsic = call.intrinsic
    _, _, _, shape, _, first, second, *words = intrinsic.name.split(".")
    (m, n, k), named = map(int, re.findall(r"\d+", shape)), [word for word in words if word in _ELEMENTS]
    sums = {"s8": "s32", "u8": "s32", "f64": "f64"}.get(named[0], "f32")
    factors, d, c = ("f16", *named) if len(named) == 2 else (named[0], sums, sums)
    stem, layouts = f"llvm.nvvm.wmma.{shape}", [b.dice.choice(("row", "col")) for _ in "cd"]
    loads = (f"a.{first}", factors, (m, k)), (f"b.{second}", factors, (k, n)), (f"c.{layouts[0]}", c, (m, n))
    fragments = [_moving(b, f"{stem}.load.{role}", type_, extent) for role, type_, extent in loads]
    if all(fragments):
        result = b.call(intrinsic.name, intrinsic.result, *[one for fragment in fragments for one in fragment or ()])
        _moving(b, f"{stem}.store.d.{layouts[1]}", d, (m, n), *parts_of(b, result))
