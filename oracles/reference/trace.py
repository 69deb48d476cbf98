"""What each instruction computed, as something that can take its place in a smaller kernel."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oracles.reference import cells
from oracles.reference.lanes import Array, Datum, Lanes
from oracles.reference.launch import run_kernel
from oracles.reference.memory import SPACE_BITS
from oracles.reference.sizes import check_size, value_types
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
        origin = value.origin if isinstance(value, Lanes) and is_address(instruction.type) else None
        if isinstance(value, Lanes) and origin is not None and origin[lane]:
            contents = state.memory.contents(int(origin[lane]) >> SPACE_BITS)[int(value.bits[lane]) :]
            samples[key] = Sample(None, contents[:_MOST_BYTES].astype(np.uint8).tobytes())
        else:
            data = cells.encode(value, instruction.type, state.layout, state.count)[lane].astype(np.uint8).tobytes()
            padded = data.ljust(state.layout.size(instruction.type), b"\0")
            samples[key] = Sample(constant_of(value, instruction.type, lane), padded)

    _run_watched(case, release, watch)
    return samples


def first_values(case: Case, release: int, names: Collection[str]) -> dict[str, Array]:
    """For these values of the kernel, a row of bytes for each thread: what it computed first, or else zeros."""
    rows: dict[str, Array] = {}
    waiting: dict[str, Array] = {}

    def watch(state: State, instruction: Instruction, value: Datum) -> None:
        if (name := instruction.name) in names and state.frame.function.name == case.kernel:
            data = cells.encode(value, instruction.type, state.layout, state.count).astype(np.uint8)
            lanes = state.running[waiting.setdefault(name, np.ones(state.count, bool))[state.running]]
            rows.setdefault(name, np.zeros_like(data))[lanes] = data[lanes]
            waiting[name][lanes] = False

    _run_watched(case, release, watch)
    return rows


def _run_watched(case: Case, release: int, watch: Callable[[State, Instruction, Datum], None]) -> None:
    state = State(case, case.target.layout(release))
    state.watcher = watch
    with suppress(Stop, Unsized), np.errstate(all="ignore"):
        for type_ in value_types(case):
            with suppress(Unsized):  # What runs before such a value is still traced.
                check_size(type_, state.layout, state.count)
        run_kernel(state)
