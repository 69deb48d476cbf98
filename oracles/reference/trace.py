"""What each instruction computed, as something that can take its place in a smaller kernel."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oracles.reference import cells
from oracles.reference.lanes import Datum, Lanes
from oracles.reference.launch import run_kernel
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import State
from oracles.reference.stops import Stop
from warpsmith.case import Case
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Composite, Constant, Instruction, Value
from warpsmith.ir.types import TOKEN, PointerType, Type, VectorType, is_address, members

_MOST_BYTES = 4096


class Sample(NamedTuple):
    constant: Value | None  # None for an address.
    data: bytes  # The value as memory holds it; or for an address, the memory from there on.


def constant_of(value: Datum, type_: Type, lane: int) -> Value:
    if isinstance(value, tuple):
        return Composite(type_, tuple(constant_of(*pair, lane) for pair in zip(value, members(type_), strict=True)))
    if isinstance(type_, VectorType):
        return Composite(type_, tuple(constant_of(value.row(at), type_.element, lane) for at in range(type_.count)))
    return Constant(type_, 0 if isinstance(type_, PointerType) else int(value.bits[lane]))


def trace(case: Case, release: int) -> dict[tuple[str, str], Sample]:
    """By function and name, the first value of each instruction that ran, in the first thread that ran it."""
    samples: dict[tuple[str, str], Sample] = {}

    def watch(state: State, instruction: Instruction, value: Datum) -> None:
        key, lane = (state.frame.function.name, instruction.name), int(state.running[0])
        if key in samples or instruction.type == TOKEN:
            return
        if (
            is_address(instruction.type)
            and isinstance(value, Lanes)
            and value.origin is not None
            and value.origin[lane]
        ):
            contents = state.memory.contents(int(value.origin[lane]) >> SPACE_BITS)[int(value.bits[lane]) :]
            samples[key] = Sample(None, contents[:_MOST_BYTES].astype(np.uint8).tobytes())
        else:
            data = cells.encode(value, instruction.type, state.layout, state.count)[lane].astype(np.uint8).tobytes()
            samples[key] = Sample(
                constant_of(value, instruction.type, lane), data.ljust(state.layout.size(instruction.type), b"\0")
            )

    state = State(case, case.target.layout(release))
    state.watcher = watch
    with suppress(Stop, Unsized), np.errstate(all="ignore"):
        run_kernel(state)
    return samples
