"""Copies that complete later, barriers in memory, and the blocks of a cluster with their shared memory."""

from __future__ import annotations

from dataclasses import replace

from generators import regions
from generators.builder import Builder
from generators.calling import taken_among
from generators.families.control import only_if
from generators.families.threads import barrier, exchange
from generators.family import Family
from generators.intrinsics import Call, Intrinsic, intrinsics_named
from generators.numbers import number
from warpsmith.backends.targets import GENERIC, NVPTX
from warpsmith.ir.layout import common_alignment
from warpsmith.ir.model import Filler, Value
from warpsmith.ir.types import I32, I64, VOID, VectorType, space_of
from warpsmith.shapes import SINGLE

FAMILY = Family("asynchrony", (NVPTX,), share=0.12, launches=((2, 32), (4, 16), (2, 2), (1, 64), (2, 1)))


def _one_of(b: Builder, pattern: str) -> Intrinsic | None:
    call = taken_among(b, intrinsics_named(NVPTX, rf"llvm\.nvvm\.{pattern}"))
    return call.intrinsic if call else None


def _on(b: Builder, intrinsic: Intrinsic, address: Value, *rest: Value) -> Value:
    """It takes as many of the other operands as it has."""
    operands = b.to_space(address, space_of(intrinsic.operands[0].type)), *rest
    return b.call(intrinsic.name, intrinsic.result, *operands[: len(intrinsic.operands)])


def _is_once_for_all(b: Builder) -> bool:
    return b.uniform and b.is_outermost


@FAMILY.feature(3)
def copy(b: Builder) -> None:
    """Other code runs while it is under way. With fewer bytes than its size, the rest become zero."""
    if not (intrinsic := _one_of(b, r"cp\.async\.c[ag]\.shared\.global\..*")):
        exchange(b)
        return
    size = int(intrinsic.name.removesuffix(".s").rpartition(".")[2])
    type_ = VectorType(size // 4, I32)
    if not (slots := regions.shared_array(b, type_, size)):
        return
    source = b.to_space(regions.buffer(b, type_, 1, writable=False).address, b.target.global_space)
    own = b.element(type_, slots.address, b.thread_in_block())
    _on(b, intrinsic, own, source, b.resize(b.index(size + 1), I32))
    is_grouped = b.dice.chance(0.6)
    if is_grouped:
        b.call("llvm.nvvm.cp.async.commit.group", VOID)
    b.body(2)
    if is_grouped:
        b.call("llvm.nvvm.cp.async.wait.group", VOID, number(I32, 0))
    else:
        b.call("llvm.nvvm.cp.async.wait.all", VOID)
    b.offer(b.load(type_, own, size))


@FAMILY.feature(3)
def barrier_in_memory(b: Builder) -> None:
    """Each thread publishes a value, arrives, waits for the phase to end, and reads another's."""
    scoped, value = r"\.scope\.\w+\.space\.cta", b.anything()
    patterns = (
        r"init.*",
        rf"arrive(\.drop)?(\.shared|{scoped})?",
        rf"(test|try)\.wait(\.parity)?(\.tl)?(\.shared|{scoped})?",
    )
    start, arrive, test = (_one_of(b, rf"mbarrier\.{one}") if _is_once_for_all(b) else None for one in patterns)
    if not (start and arrive and test and (slots := regions.shared_array(b, value.type))):
        b.offer(value)
        return
    count = b.dice.choice((1, 3)) if arrive.operands[1:] else 1
    object_ = regions.define(b, I64, Filler(I64, "undef"), b.target.shared_space, align=8).address
    with only_if(b, b.compare("eq", b.thread_in_block(), 0)):
        _on(b, start, object_, number(I32, count * b.kernel.launch.block))
    barrier(b)
    align = common_alignment(slots.align, b.layout.size(value.type))
    b.store(value, b.element(value.type, slots.address, b.thread_in_block()), align)
    token = _on(b, arrive, object_, number(I32, count))
    address, waiting, done = b.to_space(object_, space_of(test.operands[0].type)), b.new_label(), b.new_label()
    b.jump(waiting)
    b.start(waiting)
    b.branch(
        _on(b, test, address, number(I32, 0) if ".parity" in test.name else token, number(I32, 1000)), done, waiting
    )
    b.start(done)
    b.offer(b.load(value.type, b.element(value.type, slots.address, b.index(b.kernel.launch.block)), align))


def _cluster_barrier(b: Builder) -> None:
    aligned = ".aligned" if b.dice.chance(0.5) else ""
    for op in ("arrive", "wait"):
        b.call(f"llvm.nvvm.barrier.cluster.{op}{aligned}", VOID)


def _make_clusters(b: Builder) -> int:
    """Gives the number of blocks in one."""
    kernel = b.kernel
    if kernel.launch.cluster_shape == SINGLE and not any("cluster_dim" in one for one in kernel.annotations):
        size = b.dice.choice((kernel.launch.grid, min(kernel.launch.grid, 2)))
        kernel.launch = replace(kernel.launch, cluster_shape=(size, 1, 1))
        kernel.annotations += [
            f'!"cluster_dim_{axis}", i32 {one}' for axis, one in zip("xyz", (size, 1, 1), strict=True)
        ]
    return kernel.launch.cluster_shape[0]


@FAMILY.feature(4)
def across_blocks(b: Builder) -> None:
    """A thread reads or writes the slot of its counterpart in another block. No block ends before all are done."""
    value, is_flat = b.anything(), b.kernel.launch.grid_shape[1:] == (1, 1)
    mapping = _one_of(b, r"mapa.*") if _is_once_for_all(b) and is_flat and b.kernel.has_clusters else None
    has_barrier = mapping and b.kernel.takes(Call(intrinsics_named(NVPTX, r".*barrier\.cluster\.wait\.aligned")[0]))
    if not mapping or not has_barrier or not (slots := regions.shared_array(b, value.type)):
        b.offer(value)
        return
    size, align = _make_clusters(b), common_alignment(slots.align, b.layout.size(value.type))
    own = b.element(value.type, slots.address, b.thread_in_block())
    rank = b.binary("xor", b.call("llvm.nvvm.read.ptx.sreg.cluster.ctarank", I32), b.dice.between(size > 1, size - 1))
    remote = _on(b, mapping, own, rank)
    remote = b.to_space(remote, GENERIC) if b.dice.chance(0.3) else remote
    b.store(value, own, align)
    _cluster_barrier(b)
    if b.dice.chance(0.5):
        b.offer(b.load(value.type, remote, align))
    else:
        b.store(b.operand(value.type), remote, align)
    _cluster_barrier(b)
    b.offer(b.load(value.type, own, align))
    if space_of(remote.type) == GENERIC and b.dice.chance(0.3):
        b.offer(b.call("llvm.nvvm.getctarank", I32, remote))
