"""CUDA's `vprintf`, and the calls that HIP's `printf` becomes."""

from __future__ import annotations

import numpy as np

from oracles.printing import Message, Printed, conversions, in_order
from oracles.reference import access, cells
from oracles.reference.access_log import READ
from oracles.reference.lanes import Array, Lanes, ones
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import State
from oracles.reference.stops import Indeterminate, OverLimit, Undefined
from warpsmith.ir.model import Instruction
from warpsmith.ir.types import I64, pointer, space_of, width

_MOST_CHARACTERS = 4096
_MOST_MESSAGES = 1 << 15


def strings(state: State, address: Lanes, space: int = 0) -> dict[int, bytes]:
    """By running lane, the string that it points to. A null pointer's is `(null)`."""
    memory, found = state.memory, {}
    origin = np.zeros(state.count, np.int64) if address.origin is None else address.origin
    is_set = state.mask & ((origin != 0) | (state.certain(Lanes(address.bits, address.unknown), "a string") != 0))
    starts, numbers = memory.locate(address, is_set, 1, 1, space, write=False), origin >> SPACE_BITS
    for start, end in set(zip(starts[is_set], (memory.start[numbers] + memory.size[numbers])[is_set], strict=True)):
        row = memory.cells[start : min(end, start + _MOST_CHARACTERS)]
        stops = np.flatnonzero((row == 0) | (row > 0xFF))
        if not len(stops) and len(row) < _MOST_CHARACTERS:
            raise Undefined("a string has no end inside its object", state.mask)
        if not len(stops) or row[stops[0]]:
            raise Indeterminate(f"a string is not fixed, or is longer than {_MOST_CHARACTERS} bytes", state.mask)
        found[start] = row[: stops[0]].astype(np.uint8).tobytes()
    return {lane: found[starts[lane]] if is_set[lane] else b"(null)" for lane in state.running.tolist()}


def _terminated(text: bytes) -> Array:
    return np.frombuffer(text + b"\0", np.uint8).astype(np.uint64)


def _note(state: State, lane: int, format_: bytes, *values: Array) -> None:
    if len(state.printed) >= _MOST_MESSAGES:
        raise OverLimit(f"it prints more often than the limit of {_MOST_MESSAGES} times")
    state.printed.append((lane, np.concatenate([_terminated(format_), *values])))


def printed_by(state: State) -> Printed:
    def message(lane: int, row: Array) -> Message:
        end = int((row == 0).argmax())
        return Message(lane, row[:end].astype(np.uint8).tobytes(), cells.buffer_of(row[end + 1 :]))

    return in_order(message(*entry) for entry in state.printed)


def opaque(state: State, instruction: Instruction, *_: Lanes) -> Lanes:
    """A status or a descriptor, which only the runtime understands."""
    return state.full(instruction.type, 0).blurred(np.array(True), ones(width(instruction.type)))


def vprintf(state: State, instruction: Instruction, address: Lanes, values: Lanes) -> Lanes:
    mask, formats = state.mask, strings(state, address, space_of(instruction.operands[1].type))
    for format_ in dict.fromkeys(formats.values()):
        if (wanted := conversions(format_)) is None:
            raise Indeterminate("a format of printf has a conversion that is not modelled", mask)
        parts: dict[int, list[Array]] = {lane: [] for lane, own in formats.items() if own == format_}
        state.run_only(np.isin(state.lanes, list(parts)))
        for offset, size, letter in wanted:
            at = Lanes(values.bits + offset, values.unknown, values.poison, values.origin)
            where = access.reach(state, instruction, at, space_of(instruction.operands[2].type), size, size, READ)
            if letter == "s":
                string = cells.decode_leaf(state.memory.cells[where], pointer(0), state.layout)
                for lane, text in strings(state, string).items():
                    parts[lane].append(_terminated(text))
            elif letter != "p":
                for lane, row in parts.items():
                    row.append(state.memory.cells[where[lane]])
        for lane, row in parts.items():
            _note(state, lane, format_, *row)
        state.spend(len(parts) // 8)
    state.run_only(mask)
    return opaque(state, instruction)


def append_string(state: State, instruction: Instruction, descriptor: Lanes, address: Lanes, *_: Lanes) -> Lanes:
    for lane, text in strings(state, address, space_of(instruction.operands[2].type)).items():
        _note(state, lane, text)
    return opaque(state, instruction)


def append_values(state: State, instruction: Instruction, descriptor: Lanes, count: Lanes, *rest: Lanes) -> Lanes:
    counts = state.certain(count, "a count of values to print")
    rows = [cells.encode(value, I64, state.layout, state.count) for value in rest[:-1]]
    for lane in state.running.tolist():
        _note(state, lane, b"", *[row[lane] for row in rows[: counts[lane]]])
    return opaque(state, instruction)
