"""The AMDGPU intrinsics that kernels start with, and those that the backend's IR passes introduce."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable

import numpy as np

from oracles.geometry import Geometry, along_each_axis
from oracles.reference import amdgcn_packed, amdgcn_waves, buffer_pointers, cells, floats, pointers, threads
from oracles.reference.integers import on_numbers
from oracles.reference.lanes import Array, Lanes, each, ones
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate, UnmodelledIntrinsic
from oracles.reference.waves import wave_size
from warpsmith.ir.model import Instruction, attribute
from warpsmith.ir.types import I32, StructType, pointer, space_of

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


def _multiply_24(sign: str, shift: int) -> Semantics:
    def low(number: int) -> int:
        is_negative = sign == "s" and number >> 23 & 1
        return number | ~ones(24) if is_negative else number & ones(24)

    return on_numbers("u", lambda bits, a, b: each(lambda x, y: low(x) * low(y) >> shift, a, b))


def _bit_field(sign: str) -> Semantics:
    def field(number: int, start: int, length: int) -> int:
        bits = number >> start % 32 & ones(length % 32)
        return bits - (bits >> max(length % 32 - 1, 0) << length % 32) if sign == "s" else bits

    plain = on_numbers("u", lambda bits, *operands: each(field, *operands))

    def semantics(state: State, instruction: Instruction, value: Lanes, start: Lanes, length: Lanes) -> Lanes:
        if instruction.type != I32:
            raise UnmodelledIntrinsic(f"{instruction.callee} is not modelled")
        result: Lanes = plain(state, instruction, value, start, length)
        # Nothing defines a field that passes the top bit, and LLVM folds it otherwise than hardware computes it.
        return result.blurred((start.bits > 31) | (length.bits > 31) | (start.bits + length.bits > 32), ones(32))

    return semantics


def _chosen_bytes(high: int, low: int, selectors: int) -> int:
    """Each byte of the last picks one of the eight of the others, a sign among them, or a constant."""
    data = (high << 32 | low).to_bytes(8, "little")
    table = data + bytes(0xFF if byte > 0x7F else 0 for byte in data[1::2]) + b"\0"
    return int.from_bytes(selectors.to_bytes(4, "little").translate(table.ljust(256, b"\xff")), "little")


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


def _with_clusters(semantics: Semantics) -> Semantics:
    """On a processor that has none, LLVM gives poison."""

    def where_there_are_any(state: State, instruction: Instruction) -> Lanes:
        value: Lanes = semantics(state, instruction)
        return value.blurred(np.array(not state.case.codegen.arch.startswith("gfx125")), ones(32))

    return where_there_are_any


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
    "wavefrontsize": wave_size,
}
_ON_NUMBERS: dict[str, Semantics] = {
    **{name: threads.register(read) for name, read in _REGISTERS.items()},
    "s.barrier": _barrier,
    **amdgcn_waves.ON_NUMBERS,
    **amdgcn_packed.ON_NUMBERS,
    "ubfe": _bit_field("u"),
    "sbfe": _bit_field("s"),
    "perm": on_numbers("u", lambda bits, *operands: each(_chosen_bytes, *operands)),
    "alignbyte": on_numbers("u", lambda bits, high, low, count: (high << 32 | low) >> 8 * (count % 4)),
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
    "make.buffer.rsrc": buffer_pointers.make,
    **amdgcn_waves.ON_ADDRESSES,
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
ON_NUMBERS |= {name: _with_clusters(semantics) for name, semantics in ON_NUMBERS.items() if ".cluster." in name}
ON_ADDRESSES = {f"llvm.amdgcn.{name}": semantics for name, semantics in _ON_ADDRESSES.items()}
BARRIERS = {"llvm.amdgcn.s.barrier"}
