"""The AMDGPU intrinsics that kernels start with, and those that the backend's IR passes introduce."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable

import numpy as np

from oracles.geometry import Geometry, along_each_axis
from oracles.reference import cells, floats, pointers, threads
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Lanes, each, ones, pick, strict, wrap
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith.ir.model import Instruction, attribute
from warpsmith.ir.types import I32, StructType, pointer, space_of, width

_SEGMENT_ALIGNMENT = 16
_IMPLICIT_BYTES = 256


def _known(data: bytes, size: int = 0) -> Array:
    return np.array([*data, *[cells.UNKNOWN] * (size - len(data))], np.uint64)


def _kernel_arguments(state: State) -> Array:
    """One row, or one for each block if they point to shared memory, of which each has its own."""
    launch, shared = state.case.launch, pointer(state.target.shared_space)
    blocks = launch.grid if any(one.type == shared for one in state.case.entry.parameters) else 1
    return np.array([_arguments_of(state, block * launch.block) for block in range(blocks)])


def _arguments_of(state: State, lane: int) -> Array:
    """The kernarg segment: each argument at its natural alignment, then the implicit ones, which loads may reach.

    With no operating system in the triple, the launch's sizes come first.
    """
    system = next((part for part in state.case.triple.split("-") if part in ("amdhsa", "amdpal", "mesa3d")), "")
    contents, layout, count = _known(b""), state.layout, len(state.case.entry.parameters)
    for parameter, value, passed in zip(state.case.parameters[:count], state.arguments, state.passed, strict=False):
        stated = int(attribute(parameter.attributes, "align") or 0) if parameter.byval else 0
        if parameter.byval and not system and (stated or layout.align(parameter.byval)) > 4:
            raise Indeterminate("without an operating system, a byref argument is not aligned as it says")
        padding = _known(b"", -len(contents) % (stated or layout.align(parameter.byval or parameter.type)))
        own = cells.encode(value, parameter.type, layout, state.count)[lane] if parameter.is_buffer else passed
        contents = np.concatenate([contents, padding, own])
    implicit = _implicit_arguments(state) if system == "amdhsa" else _known(b"", _IMPLICIT_BYTES)
    launch, threads_in_all = state.case.launch, map(state.geometry.thread_count, range(3))
    sizes = b"" if system else struct.pack("<9I", *launch.grid_shape, *threads_in_all, *launch.block_shape)
    return np.concatenate([_known(sizes), contents, _known(b"", -len(contents) % 8), implicit])


def _implicit_arguments(state: State) -> Array:
    """The hidden arguments of AMDGPUUsage. Before code object version 5 they start with the grid's offsets."""
    launch, offsets = state.case.launch, bytes(24)
    if any(re.search(r'_code_object_version", i32 [234]00', text) for text in state.metadata.values()):
        return _known(offsets, _IMPLICIT_BYTES)
    parts = (
        _known(struct.pack("<3I6H", *launch.grid_shape, *launch.block_shape, 0, 0, 0), 40),  # No block is partial.
        _known(offsets + struct.pack("<H", state.geometry.dimensions()), 80),
        _known(struct.pack("<I", launch.shared), _IMPLICIT_BYTES - 120),
    )
    return np.concatenate(parts)


def _dispatch_packet(state: State) -> Array:
    """HSA's kernel dispatch packet, whose grid counts threads."""
    geometry = state.geometry
    sizes = geometry.dimensions(), *geometry.launch.block_shape, 0, *map(geometry.thread_count, range(3))
    return np.concatenate([_known(b"", 2), _known(struct.pack("<5H3I", *sizes), 62)])


def _segment(contents_of: Callable[[State], Array]) -> Semantics:
    def semantics(state: State, instruction: Instruction) -> Lanes:
        if instruction.callee not in state.segments:
            memory, rows = state.memory, np.atleast_2d(contents_of(state))
            sizes = np.full(len(rows), rows.shape[1])
            numbers = memory.allocate(sizes, _SEGMENT_ALIGNMENT, state.target.constant_space)
            memory.spans(rows.shape[1])[memory.start[numbers]] = rows
            memory.writable[numbers] = 0
            state.segments[instruction.callee] = numbers[state.blocks % len(rows)]
        return state.address(state.segments[instruction.callee], space_of(instruction.type))

    return semantics


def _barrier(state: State, instruction: Instruction, *_: Lanes) -> None:
    """It orders memory only if its block has a fence before it and a fence after it."""
    blocks = (block.instructions for block in state.frame.function.blocks)
    around, at = next((around, at) for around in blocks for at, one in enumerate(around) if one is instruction)
    if all(any(one.op == "fence" for one in side) for side in (around[:at], around[at:])):
        threads.barrier(state, instruction)


def _wave_size(state: State) -> int:
    """From gfx10 on, waves have 32 lanes unless a function asks for more."""
    codegen = state.case.codegen
    asks = any("+wavefrontsize64" in text for text in (*codegen.mattr, *state.frame.function.attributes))
    return 64 if asks or not codegen.arch.startswith("gfx1") else 32


def _wave(state: State) -> tuple[Array, Array]:
    """For each position in each lane's wave, the lane that is there, and whether it is running."""
    size = _wave_size(state)
    offset = np.arange(size)[:, None] - state.threads % size
    exists = state.threads + offset < state.case.launch.block
    lanes = np.where(exists, state.lanes + offset, 0)
    return lanes, exists & state.mask[lanes]


def _note_if_split(state: State, instruction: Instruction, *uniform: Array) -> None:
    """Lanes may reconverge otherwise than here, and an operand that must be uniform is taken from any of them."""
    first = state.lanes - state.threads % _wave_size(state)
    is_split = np.isin(first[~state.mask], first[state.running]).any()
    if is_split or any(state.among_running(one != one[first]) is not None for one in uniform):
        state.loose = instruction.callee


def _ballot(state: State, instruction: Instruction, vote: Lanes) -> Lanes:
    _note_if_split(state, instruction)
    lanes, running = _wave(state)
    votes = (running & (state.certain(vote, "a vote")[lanes] != 0)).astype(np.uint64)
    return Lanes(
        wrap(np.bitwise_or.reduce(votes << np.arange(len(lanes), dtype=np.uint64)[:, None]), width(instruction.type))
    )


def _count_below(first: int) -> Semantics:
    """Adds the number of set bits that stand for lower lanes, where bit 0 stands for lane `first`."""

    def semantics(state: State, instruction: Instruction, mask: Lanes, base: Lanes) -> Lanes:
        below = np.clip(state.threads % _wave_size(state) - first, 0, 32).astype(np.uint64)
        counted = np.bitwise_count(mask.bits & (np.uint64(1) << below) - 1)
        return strict(wrap(base.bits + counted, 32), 32, (mask, base))

    return semantics


def _read_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes | None = None) -> Lanes:
    if which is None:
        _note_if_split(state, instruction)
        return _from_lane(state, instruction, value, _wave(state)[1].argmax(axis=0))
    _note_if_split(state, instruction, state.certain(which, "a lane"))
    return _from_lane(state, instruction, value, which.bits)


def _from_lane(state: State, instruction: Instruction, value: Lanes, positions: Array) -> Lanes:
    """What each lane reads at a position of its wave. That of a lane that is not running is left open."""
    lanes, running = _wave(state)
    at = (positions % len(lanes)).astype(np.intp)
    moved = value.map(lambda part: part[..., lanes[at, state.lanes]])
    return moved.blurred(~running[at, state.lanes], ones(width(instruction.type)))


def _permute(state: State, instruction: Instruction, address: Lanes, value: Lanes) -> Lanes:
    """ds_bpermute_b32. From gfx10 on, a wave of 64 lanes may do it in two halves."""
    source = (state.certain(address, "a lane") >> 2).astype(np.int64)
    in_halves = state.case.codegen.arch.startswith("gfx1") and _wave_size(state) == 64
    crosses = in_halves & ((source ^ state.threads) & 32 != 0)
    return _from_lane(state, instruction, value, source).blurred(crosses, ones(32))


def _swizzle(state: State, instruction: Instruction, value: Lanes, pattern: Lanes) -> Lanes:
    """ds_swizzle_b32: within fours by a table, or within 32 lanes by masks for and, or and xor."""
    bits, own = int(state.certain(pattern, "a pattern")[state.running[0]]) & 0xFFFF, state.threads
    if bits >> 8 == 0x80:
        return _from_lane(state, instruction, value, own & ~3 | bits >> 2 * (own & 3) & 3)
    if bits >> 15:
        raise Indeterminate(f"this mode of {instruction.callee} is not modelled")
    return _from_lane(state, instruction, value, own & ~31 | ((own & bits | bits >> 5) ^ bits >> 10) & 31)


def _write_lane(state: State, instruction: Instruction, value: Lanes, which: Lanes, old: Lanes) -> Lanes:
    size = _wave_size(state)
    return pick(state.certain(which, "a lane") % size == state.threads % size, value, old)


def _multiply_24(sign: str, shift: int) -> Semantics:
    def low(number: int) -> int:
        is_negative = sign == "s" and number >> 23 & 1
        return number | ~ones(24) if is_negative else number & ones(24)

    return on_numbers("u", lambda bits, a, b: each(lambda x, y: low(x) * low(y) >> shift, a, b))


def _part_of_frexp(index: int) -> Semantics:
    def semantics(state: State, instruction: Instruction, value: Lanes) -> Lanes:
        pair = StructType([instruction.operands[1].type, instruction.type if index else I32])
        part: Lanes = floats.INTRINSICS["llvm.frexp"](state, instruction._replace(type=pair), value)[index]
        return part

    return semantics


def _unfused(state: State, instruction: Instruction, *values: Lanes) -> Lanes:
    """v_mad_f32 rounds its product, and flushes subnormals."""
    a, b, c = operands = floats.operands_of(state, instruction, values)
    product = (a.numbers * b.numbers).astype(np.float32).astype(np.float64)
    terms = np.array([a.numbers, b.numbers, c.numbers, product, product + c.numbers])
    tiny = ((terms != 0) & (abs(terms) <= floats.smallest_normal(floats.format_of(instruction.type)))).any(axis=0)
    return floats.result_of(state, instruction, product + c.numbers, [*operands, a._replace(opaque=tiny)])


_OF_THE_LAUNCH = along_each_axis(
    {
        "workitem.id": Geometry.thread,
        "workgroup.id": Geometry.block,
        "cluster.id": Geometry.cluster,
        "cluster.workgroup.id": Geometry.block_in_cluster,
        "cluster.workgroup.max.id": lambda geometry, axis: geometry.cluster_size(axis) - 1,
    }
) | {
    "cluster.workgroup.flat.id": Geometry.rank_in_cluster,
    "cluster.workgroup.max.flat.id": lambda geometry: math.prod(geometry.launch.cluster_shape) - 1,
}
_REGISTERS: dict[str, Callable[[State], Array | int]] = {
    "lds.kernel.id": lambda state: 0,  # A case has one kernel.
    "wavefrontsize": _wave_size,
}
_ON_NUMBERS: dict[str, Semantics] = {
    **{name: threads.register(read) for name, read in _REGISTERS.items()},
    "s.barrier": _barrier,
    "ballot": _ballot,
    "mbcnt.lo": _count_below(0),
    "mbcnt.hi": _count_below(32),
    "mul.u24": _multiply_24("u", 0),
    "mulhi.u24": _multiply_24("u", 32),
    "mul": _multiply_24("s", 0),  # The `.i24` of these two reads as a type.
    "mulhi": _multiply_24("s", 32),
    "class": floats.is_class,
    "frexp.mant": _part_of_frexp(0),
    "frexp.exp": _part_of_frexp(1),
    "fmad.ftz": _unfused,
}
_ON_ADDRESSES: dict[str, Semantics] = {
    "kernarg.segment.ptr": _segment(_kernel_arguments),
    "implicitarg.ptr": _segment(_implicit_arguments),
    "dispatch.ptr": _segment(_dispatch_packet),
    "is.shared": pointers.is_in("shared_space"),
    "is.private": pointers.is_in("local_space"),
    "addrspacecast.nonnull": pointers.change_space_of_object,
    "readfirstlane": _read_lane,
    "readlane": _read_lane,
    "writelane": _write_lane,
    "ds.bpermute": _permute,
    "ds.swizzle": _swizzle,
}
OF_THE_LAUNCH = {f"llvm.amdgcn.{name}": read for name, read in _OF_THE_LAUNCH.items()} | along_each_axis(
    {
        "llvm.r600.read.tidig": Geometry.thread,
        "llvm.r600.read.tgid": Geometry.block,
        "llvm.r600.read.local.size": Geometry.block_size,
        "llvm.r600.read.global.size": Geometry.thread_count,
        "llvm.r600.read.ngroups": Geometry.block_count,
    }
)
ON_NUMBERS = {f"llvm.amdgcn.{name}": semantics for name, semantics in _ON_NUMBERS.items()}
ON_NUMBERS |= {name: threads.of_launch(read) for name, read in OF_THE_LAUNCH.items()}
ON_ADDRESSES = {f"llvm.amdgcn.{name}": semantics for name, semantics in _ON_ADDRESSES.items()}
BARRIERS = {"llvm.amdgcn.s.barrier"}
# Those that may set `State.loose`.
ONE_OF_SEVERAL = tuple(f"llvm.amdgcn.{name}." for name in ("ballot", "readfirstlane", "readlane"))
