"""Runs a case on the reference, and notes how far it got and which of its stores could be seen afterwards."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from oracles.buffers import Buffer, Buffers
from oracles.comparison import wrong_bytes
from oracles.inputs.flow import Index
from oracles.reference import Expectation, OverLimit, Stop, interpret
from oracles.reference.access_log import Access
from oracles.reference.lanes import Array, Datum, Lanes
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import State
from warpsmith import limits
from warpsmith.case import Case, Launch
from warpsmith.ir.model import FLOAT_BINARY, Instruction, Local
from warpsmith.ir.types import FloatType, scalar

_KNOWN_ENOUGH = 0.9
_ROUNDING = (*FLOAT_BINARY, "call")
_FLOAT_STEPS, _INTERVAL_STEPS = 6, 30  # What such an instruction costs.
_THREADS_A_STEP = 512  # So many threads make a step cost twice as much.
_PRINTING = 0  # Stands for every call of printf among the stores that are shown.
Edge = tuple[str, str, str]  # A function and two of its blocks. The entry block is reached from "".


@dataclass
class Trial:
    """Instructions are known by their `id`: all the trials of a kernel share one module."""

    case: Case
    expectation: Expectation | None = None
    stop: Stop | None = None
    work: int = 0  # In steps on integers in a few threads.
    edges: set[Edge] = field(default_factory=set)
    accesses: set[int] = field(default_factory=set)  # The instructions that touched memory.
    stores: set[int] = field(default_factory=set)  # Those that wrote it.
    shown: set[int] = field(default_factory=set)  # Those without which a compared byte would be another.
    reading: set[Index] = field(default_factory=set)  # Not 0 in some thread that touched a buffer.
    writing: set[Index] = field(default_factory=set)  # Not 0 in some thread whose store is shown.
    written: dict[int, Array] = field(default_factory=dict)  # By argument, a mask of its buffer's bytes.
    extents: dict[int, int] = field(default_factory=dict)  # By argument, the bytes up to the last that was touched.
    needed_buffer: int = 0  # After an access past the end of a buffer: the length that it would take.
    needed_shared: int = 0  # The same for shared memory.

    @property
    def blocks(self) -> set[tuple[str, str]]:
        return {(function, target) for function, _, target in self.edges}

    @property
    def prints(self) -> bool:
        return bool(self.expectation and self.expectation.printed)

    @cached_property
    def known_share(self) -> float:
        """Of the bits that it stored in buffers. With none, what it prints is all that there is to know."""
        if not self.expectation or not self.expectation.written:
            return float(self.prints)
        return 1 - sum(int(np.bitwise_count(bits).sum()) for bits in self.open_bits()) / self.expectation.written

    @property
    def is_known(self) -> bool:
        return self.known_share >= _KNOWN_ENOUGH

    def open_bits(self, actual: Buffers = ()) -> Iterator[Array]:
        """For each buffer, and each byte that was stored there, the bits that cannot be compared."""
        assert self.expectation
        for at, mask in self.written.items():
            bits = _open(self.expectation.buffers, at)
            if variants := self.expectation.variants:  # A byte that must match one of a few is compared too.
                bits = bits & np.bitwise_or.reduce([_open(variant, at) for variant in variants])
            yield (bits | _open(actual, at) if actual else bits)[mask]

    def changed(self, at: int) -> Array:
        """The bytes of a buffer that cannot have stayed as they were."""
        mask = np.zeros(len(self.case.arguments[at]), bool)
        mask[self._changed[at]] = True
        return mask

    @cached_property
    def _changed(self) -> list[Array]:
        assert self.expectation
        before = (Buffer.known(data) if at in self.written else None for at, data in enumerate(self.case.arguments))
        return wrong_bytes(self.expectation, tuple(before))


def _open(buffers: Buffers, at: int) -> Array:
    buffer = buffers[at]
    assert buffer
    return buffer.open


def attempt(case: Case, release: int, most_work: float = math.inf) -> Trial:
    trial = Trial(case)
    observer = _Observer(trial, most_work)
    most_steps = int(min(limits.REFERENCE_STEPS, most_work))
    try:
        trial.expectation = interpret(
            case, release, most_steps=most_steps, watcher=observer.watch, prepare=observer.attach
        )
    except Stop as stop:
        trial.stop = stop.with_traceback(None)  # Which would keep the whole state alive.
    observer.finish()
    return trial


class _Observer:
    def __init__(self, trial: Trial, most_work: float) -> None:
        self._trial, self._most_work = trial, most_work
        self._float_steps = 0
        self._state: State | None = None
        self._numbers: dict[int, int] = {}  # Of the stores to buffers, from 1.

    def attach(self, state: State) -> None:
        self._state, log = state, state.on_access
        assert log

        def on_access(access: Access) -> None:
            log(access)
            self._note(access)

        state.on_access = on_access

    def watch(self, state: State, instruction: Instruction, result: Datum) -> None:
        """Counts the floats whose rounding is open, which cost far more than other values."""
        if (
            instruction.op in _ROUNDING
            and isinstance(result, Lanes)
            and isinstance(scalar(instruction.type), FloatType)
        ):
            self._float_steps += _INTERVAL_STEPS if result.spread is not None else _FLOAT_STEPS
            if self._work(state) > self._most_work:
                raise OverLimit("it takes more work than the search for inputs allows")

    def _work(self, state: State) -> int:
        return (state.steps + self._float_steps) * (_THREADS_A_STEP + state.count) // _THREADS_A_STEP

    @cached_property
    def _spans(self) -> dict[int, slice]:
        """The cells of each argument's buffer. They are all there before the first access."""
        assert self._state
        starts, sizes = self._state.memory.start, self._state.memory.size
        return {at: slice(starts[one], starts[one] + sizes[one]) for at, one in enumerate(self._state.buffers) if one}

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array, Array]:
        """Whether a cell is a buffer's, whether it was touched, and the last store to it with its thread.

        The last entry stands for all the cells after the buffers.
        """
        size = 1 + max((span.stop for span in self._spans.values()), default=0)
        inside = np.zeros(size, bool)
        for span in self._spans.values():
            inside[span] = True
        return inside, np.zeros(size, bool), np.zeros(size, np.int32), np.zeros(size, np.int32)

    @cached_property
    def _readers(self) -> Array:
        return np.zeros(self._trial.case.launch.threads, bool)

    def _note(self, access: Access) -> None:
        if not access.cells.size:
            return
        key, (inside, touched, stores, threads) = id(access.instruction), self._cells
        self._trial.accesses.add(key)
        if access.kind.writes:
            self._trial.stores.add(key)
        rows = inside.take(access.cells[:, 0], mode="clip").nonzero()[0]
        if not len(rows):
            return
        cells, lanes = access.cells[rows], access.lanes[rows]
        touched[cells] = self._readers[lanes] = True
        if access.kind.writes:
            stores[cells], threads[cells] = self._numbers.setdefault(key, len(self._numbers) + 1), lanes[:, None]

    def finish(self) -> None:
        trial, state = self._trial, self._state
        if state is None:
            return
        runs = 1 + len(trial.expectation.variants) if trial.expectation else 1
        trial.work, trial.edges = runs * self._work(state), state.edges
        if trial.stop:
            if trial.stop.instruction and trial.stop.lanes is not None:
                self._note_overrun(state, trial.stop.instruction, trial.stop.lanes)
            return
        _, touched, stores, threads = self._cells
        keys = [0, *self._numbers]
        trial.reading = _varied(trial.case.launch, self._readers.nonzero()[0])
        if trial.expectation and trial.prints:
            printers = _varied(trial.case.launch, np.array([one.thread for one in trial.expectation.printed]))
            trial.shown, trial.reading, trial.writing = {_PRINTING}, trial.reading | printers, printers
        for at, span in self._spans.items():
            trial.extents[at] = int(touched[span].nonzero()[0].max(initial=-1)) + 1
            if (written := stores[span] != 0).any():
                trial.written[at] = written
        for at, written in trial.written.items():
            changed = written & trial.changed(at)
            trial.shown |= {keys[number] for number in np.bincount(stores[self._spans[at]][changed]).nonzero()[0]}
            trial.writing |= _varied(trial.case.launch, threads[self._spans[at]][changed])

    def _note_overrun(self, state: State, instruction: Instruction, lanes: Array) -> None:
        trial, memory = self._trial, state.memory
        operands = [state.frame.values.get(one.name) for one in instruction.operands if isinstance(one, Local)]
        for pointer in operands:
            if not isinstance(pointer, Lanes) or pointer.origin is None or pointer.origin.shape != lanes.shape:
                continue
            numbers, ends = (
                pointer.origin[lanes] >> SPACE_BITS,
                pointer.bits[lanes].view(np.int64) + _slack(instruction),
            )
            past = ends > memory.size[numbers]
            in_buffer = past & (numbers != 0) & np.isin(numbers, state.buffers)
            in_shared = past & (memory.space[numbers] == state.target.shared_space)
            in_shared &= memory.size[numbers] == trial.case.launch.shared
            trial.needed_buffer = max(trial.needed_buffer, int(ends[in_buffer].max(initial=0)))
            trial.needed_shared = max(trial.needed_shared, int(ends[in_shared].max(initial=0)))


def _slack(instruction: Instruction) -> int:
    """At least the bytes that an access takes, unless it is a long copy."""
    return limits.VALUE_BYTES if instruction.callee.startswith("llvm.mem") else 256


def _varied(launch: Launch, lanes: Array) -> set[Index]:
    """The indices that are not 0 in all of these threads."""
    found = set()
    blocks, threads = np.divmod(lanes, launch.block)
    for of_block, numbers, shape in ((True, blocks, launch.grid_shape), (False, threads, launch.block_shape)):
        coordinates = np.unravel_index(numbers, shape, order="F")
        found |= {Index(of_block, axis) for axis in range(3) if coordinates[axis].any()}
    return found
