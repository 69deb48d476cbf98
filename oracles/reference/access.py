"""Loads, stores and block copies."""

from __future__ import annotations

import numpy as np

from oracles.reference import cells
from oracles.reference.access_log import INVARIANT_READ, READ, WRITE, Access, Kind
from oracles.reference.lanes import Array, Datum, Lanes
from oracles.reference.memory import EVERYONE, SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate, OverLimit
from oracles.reference.threads import WARP
from warpsmith import limits
from warpsmith.ir.model import Instruction, Value, attribute
from warpsmith.ir.types import Type, space_of

_BYTES = np.arange(limits.VALUE_BYTES)
_CELLS_AT_ONCE = 1 << 18


def _note_strays(state: State, pointer: Lanes) -> None:
    assert pointer.origin is not None
    numbers, memory = pointer.origin >> SPACE_BITS, state.memory
    is_remote = (memory.space[numbers] == state.target.shared_space) & (memory.owner[numbers] != state.blocks)
    state.strayed = state.strayed | is_remote & state.mask


def reach(
    state: State,
    instruction: Instruction,
    pointer: Lanes,
    space: int,
    size: int,
    align: int,
    kind: Kind,
    values: Array | None = None,
) -> Array:
    """The cells of an access, one row per lane. It is checked now, and logged for the race check.

    If `values` has the cells to write, this stores them too.
    """
    where = state.memory.locate(pointer, state.mask, size, align, space, kind.writes)[:, None] + _BYTES[:size]
    own, running, epochs = where, state.running, state.epochs
    if len(running) < state.count:
        own, epochs, values = where[running], epochs[running], None if values is None else values[running]
    if state.is_distributed:
        _note_strays(state, pointer)
    if state.on_access:
        state.on_access(Access(own, running, epochs, kind, instruction, values))
    if values is not None:
        state.memory.cells[own] = values
    return where


def reach_block(
    state: State, instruction: Instruction, pointer: Lanes, space: int, size: int, align: int, kind: Kind
) -> Array:
    """Like `reach`, for an access of any size. It gives only the first cell, and only for the running lanes."""
    running = state.running
    starts: Array = state.memory.locate(pointer, state.mask, size, align, space, kind.writes)[running]
    if state.is_distributed:
        _note_strays(state, pointer)
    if state.on_access:
        piece = _CELLS_AT_ONCE // len(running)
        for offset in range(0, size, piece):
            where = starts[:, None] + np.arange(offset, min(offset + piece, size))
            state.on_access(Access(where, running, state.epochs[running], kind, instruction))
    return starts


def read(state: State, where: Array, type_: Type) -> Datum:
    found = state.memory.cells[where]
    present = cells.bits_in(found)
    if present >> 32:
        return cells.decode(_without_foreign_addresses(state, found), type_, state.layout)
    return cells.decode(found, type_, state.layout, present)


def _without_foreign_addresses(state: State, found: Array) -> Array:
    """Another thread's local address, or another block's shared one, means something else here."""
    numbers = (found >> 32 + SPACE_BITS).astype(np.intp)
    spaces, owners = state.memory.space[numbers], state.memory.owner[numbers]
    foreign = (spaces == state.target.local_space) & (owners != state.lanes[:, None])
    foreign |= (spaces == state.target.shared_space) & (owners != state.blocks[:, None])
    return np.where(foreign & (owners != EVERYONE), cells.UNKNOWN, found)


def write(state: State, where: Array, value: Datum, type_: Type) -> None:
    encoded = cells.encode(value, type_, state.layout, state.count)
    if len(state.running) < state.count:
        where, encoded = where[state.running], encoded[state.running]
    state.memory.cells[where] = encoded


def reach_typed(
    state: State,
    instruction: Instruction,
    pointer: Lanes,
    operand: Value,
    type_: Type,
    kind: Kind,
    values: Array | None = None,
) -> Array:
    size = state.layout.store_size(type_)
    state.work += size // 4
    align = instruction.align or (size if instruction.op in ("atomicrmw", "cmpxchg") else state.layout.align(type_))
    return reach(state, instruction, pointer, space_of(operand.type), size, align, kind, values)


def load(state: State, instruction: Instruction, pointer: Lanes) -> Datum:
    is_invariant = instruction.metadata and any(text.startswith("!invariant.load") for text in instruction.metadata)
    kind = INVARIANT_READ if is_invariant else READ
    where = reach_typed(state, instruction, pointer, instruction.operands[0], instruction.type, kind)
    return read(state, where, instruction.type)


def is_ptx(state: State) -> bool:
    return state.target.convention == "ptx_kernel"


def warps_of(state: State) -> Array:
    """For each lane, the first lane of its warp."""
    firsts: Array = state.lanes - state.threads % WARP
    return firsts


def whole_warps(state: State) -> Array:
    """Like `warps_of`, for a matrix instruction: each running warp must be whole and together."""
    warps = warps_of(state)
    state.require(np.bincount(warps, state.alive)[warps] < WARP, "runs a matrix instruction without a whole warp")
    if (lanes := state.among_running(np.bincount(warps, state.mask)[warps] < WARP)) is not None:
        raise Indeterminate("the threads of a warp do not reach a matrix instruction together", lanes)
    return warps


def require_uniform(state: State, values: Array, reason: str) -> None:
    """The running lanes of each warp must have one value."""
    warps, some = warps_of(state), np.zeros_like(values)
    some[warps[state.running]] = values[state.running]
    state.require(values != some[warps], reason)


def require_one_address(state: State, where: Array) -> None:
    require_uniform(state, where[:, 0], "gives ldu another address than the rest of its warp")


def require_in_space(state: State, pointer: Lanes, space: int, reason: str) -> None:
    spaces = state.memory.space[pointer.origin >> SPACE_BITS] if pointer.origin is not None else 0
    state.require(np.not_equal(spaces, space), reason)


def _load_read_only(state: State, instruction: Instruction, pointer: Lanes, align: Lanes) -> Datum:
    size, space = state.layout.store_size(instruction.type), space_of(instruction.operands[1].type)
    where = reach(state, instruction, pointer, space, size, int(align.bits[0]), INVARIANT_READ)
    name = "ldu" if ".ldu." in instruction.callee else "ldg"
    require_in_space(state, pointer, state.target.global_space, f"uses {name} on memory that is not global")
    if name == "ldu":
        require_one_address(state, where)
    return read(state, where, instruction.type)


def store(state: State, instruction: Instruction, value: Datum, pointer: Lanes) -> None:
    type_ = instruction.operands[0].type
    values = cells.encode(value, type_, state.layout, state.count)
    reach_typed(state, instruction, pointer, instruction.operands[1], type_, WRITE, values)


def _block_operation(
    state: State, instruction: Instruction, target: Lanes, source: Lanes, length: Lanes, _: Lanes
) -> None:
    """memcpy, memmove and memset. Lanes with the same length go together."""
    lengths = np.minimum(state.certain(length, "a length"), limits.MEMORY_BYTES).astype(np.int64)
    mask, memory = state.mask, state.memory

    def argument(index: int, pointer: Lanes, size: int, kind: Kind) -> Array:
        align = int(attribute(instruction.attributes.of_argument(index), "align") or 1)
        space = space_of(instruction.operands[1 + index].type)
        return reach_block(state, instruction, pointer, space, size, align, kind)

    for size in map(int, np.unique(lengths[mask & (lengths != 0)])):
        if size * state.count > limits.MEMORY_BYTES:
            memory.locate(target, mask, lengths, 1, space_of(instruction.operands[1].type), write=True)
            raise OverLimit(f"it moves more memory at once than the limit of {limits.MEMORY_BYTES >> 20} MiB")
        state.run_only(mask & (lengths == size))
        state.spend(1 + size * state.count // 4096)
        state.work += size
        into = argument(0, target, size, WRITE)
        if "memset" in instruction.callee:
            byte = cells.encode(source, instruction.operands[2].type, state.layout, state.count)
            memory.spans(size)[into] = byte[state.running]
            continue
        out_of = argument(1, source, size, READ)
        if "memcpy" in instruction.callee:
            distance, overlap = abs(into - out_of), np.zeros(state.count, bool)
            overlap[state.running] = (distance > 0) & (distance < size)
            state.require(overlap, "calls memcpy on ranges that overlap")
        memory.spans(size)[into] = cells.cut_off(memory.spans(size)[out_of])
    state.run_only(mask)


INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{name}": _block_operation for name in ("memcpy", "memmove", "memset", "memcpy.inline", "memset.inline")},
    **{f"llvm.nvvm.{name}.global.{kind}": _load_read_only for name in ("ldg", "ldu") for kind in "ifp"},
}
