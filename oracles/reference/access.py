"""Loads, stores, block copies and the stack."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles.reference import cells
from oracles.reference.lanes import ALL_64, Array, Datum, Lanes
from oracles.reference.memory import EVERYONE, SPACE_BITS, Access
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Instruction, Value, attribute
from warpsmith.ir.types import PTR, Type, space_of

_BYTES = np.arange(limits.VALUE_BYTES)


def reach(
    state: State, instruction: Instruction, pointer: Lanes, space: int, size: int, align: int, kind: str
) -> Array:
    """The cells of an access, one row per lane. It is checked now, and logged for the race check."""
    starts = state.memory.locate(
        pointer, state.mask, size, align, space, kind not in ("read", "invariant", "atomic load")
    )
    where = starts[:, None] + (_BYTES[:size] if size <= len(_BYTES) else np.arange(size))
    running = state.running
    if len(running) == state.count:
        state.accesses.append(Access(where, size, running, state.epochs, kind, instruction))
    else:
        state.accesses.append(Access(where[running], size, running, state.epochs[running], kind, instruction))
    return where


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
    state: State, instruction: Instruction, pointer: Lanes, operand: Value, type_: Type, kind: str
) -> Array:
    size = state.layout.store_size(type_)
    state.work += size // 4
    align = instruction.align or (size if instruction.op in ("atomicrmw", "cmpxchg") else state.layout.align(type_))
    return reach(state, instruction, pointer, space_of(operand.type), size, align, kind)


def load(state: State, instruction: Instruction, pointer: Lanes) -> Datum:
    is_invariant = instruction.metadata and any(text.startswith("!invariant.load") for text in instruction.metadata)
    kind = "invariant" if is_invariant else "read"
    return read(
        state,
        reach_typed(state, instruction, pointer, instruction.operands[0], instruction.type, kind),
        instruction.type,
    )


def _load_read_only(state: State, instruction: Instruction, pointer: Lanes, align: Lanes) -> Datum:
    size, space = state.layout.store_size(instruction.type), space_of(instruction.operands[1].type)
    where = reach(state, instruction, pointer, space, size, int(align.bits[0]), "invariant")
    spaces = state.memory.space[pointer.origin >> SPACE_BITS] if pointer.origin is not None else 0
    state.require(np.not_equal(spaces, state.target.global_space), "uses ldg on memory that is not global")
    return read(state, where, instruction.type)


def store(state: State, instruction: Instruction, value: Datum, pointer: Lanes) -> None:
    type_ = instruction.operands[0].type
    write(state, reach_typed(state, instruction, pointer, instruction.operands[1], type_, "write"), value, type_)


def push(state: State, sizes: Array | int, align: int, space: int = GENERIC) -> Lanes:
    """Allocates in the current frame of each running lane."""
    running, numbers = state.running, np.zeros(state.count, np.int64)
    taken = (np.zeros(state.count, np.int64) + sizes)[running]
    state.stack[running] += taken + align
    state.stack_peak = max(state.stack_peak, int(state.stack.max()))
    if state.stack_peak > limits.STACK_BYTES:
        reason = f"a thread needs more stack than the limit of {limits.STACK_BYTES} bytes"
        raise Indeterminate(reason, state.stack > limits.STACK_BYTES)
    numbers[running] = state.memory.allocate(taken, align, state.target.local_space, running)
    state.frame.allocas.append(numbers)
    return state.address(numbers, space)


def pop(state: State, after: Array | int = 0) -> None:
    """Frees what the running lanes allocated in this frame after the object `after`."""
    memory, kept = state.memory, []
    for numbers in state.frame.allocas:
        freed = (numbers > after) & state.mask
        memory.revoke(numbers[freed])
        state.stack -= (memory.size[numbers] + memory.align[numbers]) * freed
        if np.count_nonzero(remaining := numbers * ~freed):
            kept.append(remaining)
    state.frame.allocas = kept


def _alloca(state: State, instruction: Instruction, count: Lanes | None = None) -> Lanes:
    assert instruction.subject is not None
    sizes: Array | int = min(state.layout.size(instruction.subject), limits.MEMORY_BYTES)
    if count is not None:
        sizes = np.minimum(state.certain(count, "the size of an alloca"), limits.MEMORY_BYTES).astype(np.int64) * sizes
    pointer = push(
        state, sizes, instruction.align or state.layout.align(instruction.subject), space_of(instruction.type)
    )
    if (state.frame.function.name, instruction.name) in state.started_later:
        state.memory.revoke(state.frame.allocas[-1])  # Dead until its lifetime starts.
    return pointer


def _object_numbers(state: State, pointer: Lanes, use: str) -> Array:
    if pointer.origin is None or state.among_running((pointer.origin == 0) | (pointer.bits != 0)) is not None:
        raise Indeterminate(f"the operand of {use} is not the start of a stack object")
    return pointer.origin >> SPACE_BITS


def _lifetime(state: State, instruction: Instruction, *operands: Lanes) -> None:
    memory = state.memory
    numbers = _object_numbers(state, operands[-1], "a lifetime marker")[state.running]
    for start, size in zip(memory.start[numbers].tolist(), memory.size[numbers].tolist(), strict=True):
        memory.cells[start : start + size] = cells.UNKNOWN
    if (memory.space[numbers] == state.target.local_space).all():
        memory.revoke(numbers)
        if "start" in instruction.callee:
            memory.readable[numbers] = memory.writable[numbers] = memory.size[numbers]


def _restore(state: State, instruction: Instruction, saved: Lanes) -> None:
    numbers = _object_numbers(state, saved, "stackrestore")
    held = np.array([numbers == pushed for pushed in state.frame.allocas]).any(axis=0)
    state.require(~held & state.mask, "restores a stack pointer that is not its frame's, or that is already popped")
    pop(state, numbers)


def _block_operation(
    state: State, instruction: Instruction, target: Lanes, source: Lanes, length: Lanes, _: Lanes
) -> None:
    """memcpy, memmove and memset. Lanes with the same length go together."""
    lengths = np.minimum(state.certain(length, "a length"), limits.MEMORY_BYTES).astype(np.int64)
    mask, memory = state.mask, state.memory

    def argument(index: int, pointer: Lanes, size: int, kind: str) -> Array:
        align = int(attribute(instruction.attributes.of_argument(index), "align") or 1)
        return reach(state, instruction, pointer, space_of(instruction.operands[1 + index].type), size, align, kind)[
            state.running
        ]

    for size in map(int, np.unique(lengths[mask & (lengths != 0)])):
        if size * state.count > limits.MEMORY_BYTES:
            memory.locate(target, mask, lengths, 1, space_of(instruction.operands[1].type), write=True)
            raise Indeterminate(f"it moves more memory at once than the limit of {limits.MEMORY_BYTES >> 20} MiB")
        state.run_only(mask & (lengths == size))
        state.spend(1 + size * state.count // 4096)
        state.work += size
        into = argument(0, target, size, "write")
        if "memset" in instruction.callee:
            memory.cells[into] = cells.encode(source, instruction.operands[2].type, state.layout, state.count)[
                state.running
            ]
            continue
        out_of = argument(1, source, size, "read")
        if "memcpy" in instruction.callee:
            distance, overlap = abs(into[:, 0] - out_of[:, 0]), np.zeros(state.count, bool)
            overlap[state.running] = (distance > 0) & (distance < size)
            state.require(overlap, "calls memcpy on ranges that overlap")
        memory.cells[into] = memory.cells[out_of]
    state.run_only(mask)


def copy_to_stack(state: State, instruction: Instruction, pointer: Lanes, space: int, type_: Type, align: int) -> Lanes:
    """The callee's own copy of a `byval` argument, padding included."""
    size = state.layout.size(type_)
    state.work += size
    copy = push(state, min(size, limits.MEMORY_BYTES), align, space)
    contents = state.memory.cells[reach(state, instruction, pointer, space, size, align, "read")[state.running]]
    state.memory.cells[reach(state, instruction, copy, space, size, 1, "write")[state.running]] = contents
    state.byval_objects += state.frame.allocas[-1][state.running].tolist()
    return copy


# NVPTX's va_list is a pointer into a buffer that holds each argument at its natural alignment.
def pack_variadic(state: State, instruction: Instruction, values: Sequence[Datum], types: Sequence[Type]) -> Lanes:
    offsets, end = [], 0
    for type_ in types:
        offsets.append(round_up(end, state.layout.align(type_)))
        end = offsets[-1] + state.layout.size(type_)
    buffer = push(state, end, max(map(state.layout.align, types), default=1))
    for offset, value, type_ in zip(offsets, values, types, strict=True):
        slot = Lanes(buffer.bits + offset, origin=buffer.origin)
        write(state, reach(state, instruction, slot, GENERIC, state.layout.store_size(type_), 1, "write"), value, type_)
    return buffer


def _list_cells(state: State, instruction: Instruction, pointer: Lanes, kind: str) -> Array:
    return reach(state, instruction, pointer, space_of(instruction.operands[-1].type), 8, 8, kind)


def _va_start(state: State, instruction: Instruction, cursor: Lanes) -> None:
    assert state.frame.variadic is not None
    write(state, _list_cells(state, instruction, cursor, "write"), state.frame.variadic, PTR)


def _va_copy(state: State, instruction: Instruction, target: Lanes, source: Lanes) -> None:
    position = read(state, _list_cells(state, instruction, source, "read"), PTR)
    write(state, _list_cells(state, instruction, target, "write"), position, PTR)


def _va_arg(state: State, instruction: Instruction, cursor: Lanes) -> Datum:
    where = _list_cells(state, instruction, cursor, "write")
    position, align = read(state, where, PTR), state.layout.align(instruction.type)
    assert isinstance(position, Lanes)
    slot = Lanes(position.bits + (align - 1) & ALL_64 - (align - 1), position.unknown, position.poison, position.origin)
    write(
        state,
        where,
        Lanes(slot.bits + state.layout.size(instruction.type), slot.unknown, slot.poison, slot.origin),
        PTR,
    )
    return read(
        state,
        reach(state, instruction, slot, GENERIC, state.layout.store_size(instruction.type), align, "read"),
        instruction.type,
    )


INSTRUCTIONS: dict[str, Semantics] = {"alloca": _alloca, "va_arg": _va_arg}
INTRINSICS: dict[str, Semantics] = {
    **{f"llvm.{name}": _block_operation for name in ("memcpy", "memmove", "memset", "memcpy.inline", "memset.inline")},
    **{f"llvm.nvvm.ldg.global.{kind}": _load_read_only for kind in "ifp"},
    "llvm.lifetime.start": _lifetime,
    "llvm.lifetime.end": _lifetime,
    "llvm.stacksave": lambda state, instruction: push(state, 0, 1, space_of(instruction.type)),
    "llvm.stackrestore": _restore,
    "llvm.va_start": _va_start,
    "llvm.va_copy": _va_copy,
    "llvm.va_end": lambda state, instruction, cursor: None,
}
