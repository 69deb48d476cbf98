"""Runs a case: sets up its arguments, runs it as often as its latitude needs, and reads the buffers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from oracles.buffers import Buffers
from oracles.printing import Printed
from oracles.reference import cells
from oracles.reference.access_log import AccessLog
from oracles.reference.buffer_pointers import FAT_POINTER, are_plain
from oracles.reference.lanes import Array
from oracles.reference.machine import Machine
from oracles.reference.order import HappensBefore
from oracles.reference.passing import pass_arguments
from oracles.reference.printing import printed_by
from oracles.reference.races import RaceCheck, suspects
from oracles.reference.sizes import check_size, value_types
from oracles.reference.state import Contention, State, Watcher
from oracles.reference.stops import Indeterminate, OverLimit, Stop, Undefined
from warpsmith import limits
from warpsmith.backends.targets import NVPTX, Target
from warpsmith.bounds import bounds_of
from warpsmith.case import Case
from warpsmith.deadline import Deadline
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import SHADER_STAGE, attribute
from warpsmith.ir.types import PointerType, Type, scalars_in

_DEEPEST_PTX_BLOCK = 64
_MOST_CHOICES = 8


@dataclass(frozen=True)
class Expectation:
    """What a correct compilation may leave in the buffers."""

    buffers: Buffers
    variants: tuple[Buffers, ...]  # If there are any, each byte must also match one of these.
    written: int  # Bits of the buffers that the kernel wrote.
    work: int  # Roughly, the instructions that the longest thread ran.
    visits: int  # How often the busiest block ran.
    stack: int  # A bound on a thread's stack, in bytes of IR objects.
    call_depth: int
    broken_flags: frozenset[tuple[str, str]]  # In a lenient run, the functions and values whose flags were ignored.
    poison: tuple[Array | None, ...] = ()  # For each buffer, which of the unknown bytes are poison.
    printed: Printed = ()
    barriers: int = 0  # The most that a block passed.

    @property
    def unknown(self) -> int:
        """Bits that are not compared."""
        return sum(int(np.bitwise_count(buffer.open).sum()) for buffer in self.buffers if buffer)


def interpret(
    case: Case,
    release: int = NEWEST,
    lenient: bool = False,
    most_steps: int = limits.REFERENCE_STEPS,
    watcher: Watcher | None = None,
    *,
    seconds: float = limits.REFERENCE_SECONDS,
    prepare: Callable[[State], None] | None = None,
    equal_stores: bool = True,
    with_variants: bool = True,
) -> Expectation:
    """Raises Undefined or Indeterminate if there is nothing to expect.

    `prepare` gets the state of the first run before that starts. Without `equal_stores`, threads also race where they
    store the same value. The variants take a run for each way to fuse.
    """
    layout, deadline = case.target.layout(release), Deadline(seconds)
    _check_launch(case)
    try:
        with np.errstate(all="ignore"):
            for type_ in value_types(case):
                if type_ != FAT_POINTER or not are_plain(case.module):
                    _check_type(type_, case.target, layout, case.launch.threads)
            new_state = partial(State, case, layout, lenient, most_steps, deadline)
            state, written = _run_checked(new_state, watcher, prepare, equal_stores)
            expectation = _expectation(state, written)
            if not (state.choices and with_variants) or state.broken_flags:
                return expectation
            contention = state.contention
            del state  # Frees its memory before the next run.
            variants = _variants(partial(State, case, layout, deadline=deadline), contention)
            return replace(expectation, variants=variants)
    except Unsized as error:
        raise Indeterminate(f"{error} is not modelled") from None


def _run_checked(
    new_state: Callable[[], State], watcher: Watcher | None, prepare: Callable[[State], None] | None, equal_stores: bool
) -> tuple[State, Array]:
    """Runs the kernel and checks it for races. Returns the final state, and which cells were written."""
    state, log = new_state(), AccessLog()
    state.watcher, state.on_access = watcher, log.add
    if prepare:
        prepare(state)
    run_kernel(state)
    launch, written = state.case.launch, log.written(state.memory.used)
    if state.count == 1 and not log.has_invariant_read:
        return state, written
    if log.is_complete and not (accesses := suspects(log.entries, written)):
        return state, written
    check = RaceCheck(launch, written, equal_stores)
    if log.is_complete:
        for access in accesses:
            check.add(access)
    else:  # There were too many accesses to keep, so a second run makes them again.
        state = new_state()
        state.on_access = check.add
        run_kernel(state)
    if contention := check.conclude(state, partial(_run_under, new_state)):
        state = new_state()
        state.watcher, state.contention = watcher, contention
        run_kernel(state)
    return state, written


def _run_under(new_state: Callable[[], State], clocks: HappensBefore) -> None:
    state = new_state()
    state.order, state.on_access = clocks, clocks.add
    run_kernel(state)


def _expectation(state: State, written: Array) -> Expectation:
    memory = state.memory
    spans = [(memory.start[number], memory.size[number]) for number in state.buffers if number]
    bits = 8 * sum(int(np.count_nonzero(written[start : start + size])) for start, size in spans)
    poison = tuple(memory.contents(number) & cells.POISON != 0 if number else None for number in state.buffers)
    costs = state.work, state.visits, state.stack_peak, state.call_depth
    flags, barriers = frozenset(state.broken_flags), int(state.epochs.max())
    return Expectation(buffers_of(state), (), bits, *costs, flags, poison, printed_by(state), barriers)


def _check_launch(case: Case) -> None:
    is_compute = attribute(case.entry.attributes, SHADER_STAGE) == "compute" and not case.entry.parameters
    if not (is_compute if case.target.is_shader else case.entry.is_kernel):
        raise Indeterminate(f"@{case.kernel} is not the entry point of a kernel or a compute shader")
    bounds = bounds_of(case.module, case.entry)
    if refusal := bounds.refusal(case.launch):
        if not bounds.allows(bounds.launch()):
            raise OverLimit("no launch within the limits meets all of the kernel's launch bounds")
        raise Undefined(refusal)
    if case.target.convention == NVPTX.convention and case.launch.block_shape[2] > _DEEPEST_PTX_BLOCK:
        raise Undefined(f"a block has at most {_DEEPEST_PTX_BLOCK} threads along z")


@lru_cache(4096)
def _check_type(type_: Type, target: Target, layout: Layout, threads: int) -> None:
    check_size(type_, layout, threads)
    for element in scalars_in(type_):
        if isinstance(element, PointerType) and element.space not in target.spaces:
            raise Indeterminate(f"address space {element.space} is not modelled")


def run_kernel(state: State) -> None:
    """Runs a new state to its end."""
    start_kernel(state).run()
    if state.strayed.any():
        raise Undefined("a block may end while another uses its shared memory", state.strayed)


def start_kernel(state: State) -> Machine:
    """Gives a new state its arguments and its variables."""
    case, machine = state.case, Machine(state)
    machine.open_frame(case.entry)
    pass_arguments(state)
    machine.constants.place_globals()
    return machine


def buffers_of(state: State) -> Buffers:
    contents = (state.memory.contents(number) if number else None for number in state.buffers)
    return tuple(None if found is None else cells.buffer_of(found) for found in contents)


def _variants(new_state: Callable[[], State], contention: Contention | None) -> tuple[Buffers, ...]:
    """The buffers under every way of choosing whether to fuse, or nothing if there are too many ways."""
    variants: list[Buffers] = []
    plans: list[tuple[int, ...]] = [()]
    while plans:
        state, plan = new_state(), plans.pop()
        state.contention, state.plan = contention, plan
        try:
            run_kernel(state)
        except Stop:
            return ()
        variants.append(buffers_of(state))
        if len(variants) + len(plans) + sum(ways - 1 for ways in state.choices[len(plan) :]) > _MOST_CHOICES:
            return ()
        taken = plan + (0,) * (len(state.choices) - len(plan))
        plans += [(*taken[:at], way) for at in range(len(plan), len(taken)) for way in range(1, state.choices[at])]
    return tuple(variants)
