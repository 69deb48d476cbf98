"""Each thread's stack: allocas and their lifetimes, copies of `byval` arguments, and variadic arguments."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from oracles.reference import cells
from oracles.reference.access import reach, reach_block, read, write
from oracles.reference.access_log import READ, WRITE, Kind
from oracles.reference.lanes import ALL_64, Array, Datum, Lanes
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import Semantics, State
from oracles.reference.stops import Indeterminate, OverLimit
from warpsmith import limits
from warpsmith.backends.targets import GENERIC
from warpsmith.ir.layout import round_up
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import PTR, Type, space_of


def push(state: State, sizes: Array | int, align: int, space: int = GENERIC) -> Lanes:
    """Allocates in the current frame of each running lane."""
    running, numbers = state.running, np.zeros(state.count, np.int64)
    taken = (np.zeros(state.count, np.int64) + sizes)[running]
    state.stack[running] += taken + align
    state.stack_peak = max(state.stack_peak, int(state.stack.max()))
    if state.stack_peak > limits.STACK_BYTES:
        reason = f"a thread needs more stack than the limit of {limits.STACK_BYTES} bytes"
        raise OverLimit(reason, state.stack > limits.STACK_BYTES)
    numbers[running] = state.memory.allocate(taken, align, state.target.local_space, running)
    state.frame.allocas.append(numbers[running])
    return state.address(numbers, space)


def pop(state: State, after: Array | None = None) -> None:
    """Frees what the running lanes allocated in this frame, or only what each did after its object in `after`."""
    if not state.frame.allocas:
        return
    memory, numbers = state.memory, np.concatenate(state.frame.allocas)
    lanes = memory.owner[numbers]
    is_freed = state.mask[lanes] if after is None else state.mask[lanes] & (numbers > after[lanes])
    freed = numbers[is_freed]
    memory.revoke(freed)
    np.subtract.at(state.stack, lanes[is_freed], memory.size[freed] + memory.align[freed])
    state.frame.allocas = [numbers[~is_freed]]


def _alloca(state: State, instruction: Instruction, count: Lanes | None = None) -> Lanes:
    assert instruction.subject is not None
    sizes: Array | int = min(state.layout.size(instruction.subject), limits.MEMORY_BYTES)
    if count is not None:
        sizes = np.minimum(state.certain(count, "the size of an alloca"), limits.MEMORY_BYTES).astype(np.int64) * sizes
    align = instruction.align or state.layout.align(instruction.subject)
    pointer = push(state, sizes, align, space_of(instruction.type))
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


def _save(state: State, instruction: Instruction) -> Lanes:
    pointer = push(state, 0, 1, space_of(instruction.type))
    state.memory.is_save[state.frame.allocas[-1]] = 1
    return pointer


def _restore(state: State, instruction: Instruction, saved: Lanes) -> None:
    numbers = _object_numbers(state, saved, "stackrestore")
    in_frame = np.isin(numbers, np.concatenate(state.frame.allocas) if state.frame.allocas else [])
    held = in_frame & (state.memory.owner[numbers] == state.lanes)
    state.require(~held, "restores a stack pointer that is not its frame's, or that is already popped")
    state.require(state.memory.is_save[numbers] == 0, "restores a stack pointer that stacksave did not give")
    pop(state, numbers)


def copy_to_stack(state: State, instruction: Instruction, pointer: Lanes, space: int, type_: Type, align: int) -> Lanes:
    """The callee's own copy of a `byval` argument, padding included."""
    size = state.layout.size(type_)
    state.work += size
    copy = push(state, min(size, limits.MEMORY_BYTES), align, space)
    state.memory.is_byval[state.frame.allocas[-1]] = 1
    out_of = reach_block(state, instruction, pointer, space, size, align, READ)
    into = reach_block(state, instruction, copy, space, size, 1, WRITE)
    state.memory.spans(size)[into] = state.memory.spans(size)[out_of]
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
        write(state, reach(state, instruction, slot, GENERIC, state.layout.store_size(type_), 1, WRITE), value, type_)
    return buffer


def _list_cells(state: State, instruction: Instruction, pointer: Lanes, kind: Kind) -> Array:
    return reach(state, instruction, pointer, space_of(instruction.operands[-1].type), 8, 8, kind)


def _va_start(state: State, instruction: Instruction, cursor: Lanes) -> None:
    if state.frame.variadic is None:
        raise Indeterminate("va_start outside a call of a variadic function is not modelled")
    write(state, _list_cells(state, instruction, cursor, WRITE), state.frame.variadic, PTR)


def _va_copy(state: State, instruction: Instruction, target: Lanes, source: Lanes) -> None:
    position = read(state, _list_cells(state, instruction, source, READ), PTR)
    write(state, _list_cells(state, instruction, target, WRITE), position, PTR)


def _va_arg(state: State, instruction: Instruction, cursor: Lanes) -> Datum:
    where = _list_cells(state, instruction, cursor, WRITE)
    position, align = read(state, where, PTR), state.layout.align(instruction.type)
    assert isinstance(position, Lanes)
    slot = Lanes(position.bits + (align - 1) & ALL_64 - (align - 1), position.unknown, position.poison, position.origin)
    following = Lanes(slot.bits + state.layout.size(instruction.type), slot.unknown, slot.poison, slot.origin)
    write(state, where, following, PTR)
    size = state.layout.store_size(instruction.type)
    return read(state, reach(state, instruction, slot, GENERIC, size, align, READ), instruction.type)


INSTRUCTIONS: dict[str, Semantics] = {"alloca": _alloca, "va_arg": _va_arg}
INTRINSICS: dict[str, Semantics] = {
    "llvm.lifetime.start": _lifetime,
    "llvm.lifetime.end": _lifetime,
    "llvm.stacksave": _save,
    "llvm.stackrestore": _restore,
    "llvm.va_start": _va_start,
    "llvm.va_copy": _va_copy,
    "llvm.va_end": lambda state, instruction, cursor: None,
}
