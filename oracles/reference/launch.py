"""Runs a case: sets up its arguments, runs it as often as its latitude needs, and reads the buffers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from oracles.buffers import Buffer, Buffers
from oracles.reference import cells, stack
from oracles.reference.access_log import AccessLog
from oracles.reference.annotations import restricted
from oracles.reference.lanes import Array, Datum
from oracles.reference.machine import Machine
from oracles.reference.races import RaceCheck, suspects
from oracles.reference.sizes import check_size, value_types
from oracles.reference.state import Contention, State, Watcher
from oracles.reference.stops import Indeterminate, Stop, Undefined
from warpsmith import limits
from warpsmith.backends.targets import OPENCL, Target
from warpsmith.case import Case
from warpsmith.deadline import Deadline
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import SHADER_STAGE, Parameter, attribute, launch_bound
from warpsmith.ir.types import PointerType, Type, scalars_in, space_of

BUFFER_ALIGNMENT = 256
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

    @property
    def unknown(self) -> int:
        """Bits that are not compared."""
        return sum(int(np.bitwise_count(buffer.unknown).sum()) for buffer in self.buffers if buffer)


def interpret(
    case: Case,
    release: int = NEWEST,
    lenient: bool = False,
    most_steps: int = limits.REFERENCE_STEPS,
    watcher: Watcher | None = None,
    *,
    seconds: float = limits.REFERENCE_SECONDS,
) -> Expectation:
    """Raises Undefined or Indeterminate if there is nothing to expect."""
    layout, deadline = case.target.layout(release), Deadline(seconds)
    _check_launch(case)
    try:
        with np.errstate(all="ignore"):
            for type_ in value_types(case):
                _check_type(type_, case.target, layout, case.launch.threads)
            state, written = _run_checked(partial(State, case, layout, lenient, most_steps, deadline), watcher)
            expectation = _expectation(state, written)
            if not state.choices or state.broken_flags:
                return expectation
            contention = state.contention
            del state  # Frees its memory before the next run.
            variants = _variants(partial(State, case, layout, deadline=deadline), contention)
            return replace(expectation, variants=variants)
    except Unsized as error:
        raise Indeterminate(f"{error} is not modelled") from None


def _run_checked(new_state: Callable[[], State], watcher: Watcher | None) -> tuple[State, Array]:
    """Runs the kernel and checks it for races. Returns the final state, and which cells were written."""
    state, log = new_state(), AccessLog()
    state.watcher, state.on_access = watcher, log.add
    run_kernel(state)
    launch, written = state.case.launch, log.written(state.memory.used)
    if state.count == 1 and not log.has_invariant_read:
        return state, written
    if log.is_complete and not (accesses := suspects(log.entries, written)):
        return state, written
    check = RaceCheck(launch, written)
    if log.is_complete:
        for access in accesses:
            check.add(access)
    else:  # There were too many accesses to keep, so a second run makes them again.
        state = new_state()
        state.on_access = check.add
        run_kernel(state)
    if contention := check.finish(state.has_warp_barrier):
        state = new_state()
        state.watcher, state.contention = watcher, contention
        run_kernel(state)
    return state, written


def _expectation(state: State, written: Array) -> Expectation:
    memory = state.memory
    spans = [(memory.start[number], memory.size[number]) for number in state.buffers if number]
    bits = 8 * sum(int(np.count_nonzero(written[start : start + size])) for start, size in spans)
    poison = tuple(memory.contents(number) & cells.POISON != 0 if number else None for number in state.buffers)
    costs = state.work, state.visits, state.stack_peak, state.call_depth
    return Expectation(buffers_of(state), (), bits, *costs, frozenset(state.broken_flags), poison)


def _check_launch(case: Case) -> None:
    if case.target.name == OPENCL.name:
        raise Indeterminate("an OpenCL kernel is only compiled and validated")
    is_compute = attribute(case.entry.attributes, SHADER_STAGE) == "compute" and not case.entry.parameters
    if not (is_compute if case.target.is_shader else case.entry.is_kernel):
        raise Indeterminate(f"@{case.kernel} is not the entry point of a kernel or a compute shader")
    required, most = (launch_bound(case.entry, name) for name in ("reqntid", "maxntid"))
    if (required and case.launch.block != required) or (most and case.launch.block > most):
        raise Undefined(f"the kernel's launch bounds do not allow blocks of {case.launch.block} threads")


@lru_cache(4096)
def _check_type(type_: Type, target: Target, layout: Layout, threads: int) -> None:
    check_size(type_, layout, threads)
    for element in scalars_in(type_):
        if isinstance(element, PointerType) and element.space not in target.spaces:
            raise Indeterminate(f"address space {element.space} is not modelled")


def run_kernel(state: State) -> None:
    """Runs a new state to its end."""
    start_kernel(state).run()


def start_kernel(state: State) -> Machine:
    """Gives a new state its arguments and its variables."""
    case, machine = state.case, Machine(state)
    machine.open_frame(case.entry)
    for parameter, data in zip(case.parameters, case.arguments, strict=True):
        value = _argument(state, parameter, data)
        state.arguments.append(value)
        state.frame.values[parameter.name] = restricted(state, value, parameter.type, parameter.attributes)
        state.buffers.append(state.memory.count - 1 if parameter.is_buffer else 0)
    machine.constants.place_globals()
    return machine


def _argument(state: State, parameter: Parameter, data: bytes) -> Datum:
    memory, contents = state.memory, np.frombuffer(data, np.uint8)
    stated = int(attribute(parameter.attributes, "align") or 0)
    if not isinstance(parameter.type, PointerType):
        row = contents[None, : state.layout.store_size(parameter.type)].astype(np.uint64)
        return cells.decode(row.repeat(state.count, 0), parameter.type, state.layout)
    space = space_of(parameter.type)
    home = space or state.target.global_space
    is_for_one = home in (
        state.target.shared_space,
        state.target.local_space,
    )  # The argument's bytes can go to only one block.
    if space not in state.target.argument_spaces or (is_for_one and state.case.launch.grid > 1):
        raise Indeterminate(f"a host cannot pass a pointer to address space {space}")
    if attribute(parameter.attributes, "byref") is not None:
        raise Indeterminate("a byref argument is not modelled")
    if parameter.byval is not None:
        pointer = stack.push(state, len(data), stated or state.layout.align(parameter.byval), space)
        numbers = state.frame.allocas[-1]
        memory.spans(len(data))[memory.start[numbers]] = contents
        memory.is_byval[numbers] = 1
    else:
        if stated > BUFFER_ALIGNMENT:
            raise Indeterminate(f"%{parameter.name} needs more alignment than a buffer's {BUFFER_ALIGNMENT} bytes")
        number = memory.allocate_one(len(data), BUFFER_ALIGNMENT, home)
        memory.contents(number)[:] = contents
        pointer, numbers = state.address(number, space), np.array([number])
    is_constant = state.target.is_shader or home == state.target.constant_space  # Until a handle says otherwise.
    if is_constant or "readonly" in parameter.attributes or '"nvvm.grid_constant"' in parameter.attributes:
        memory.writable[numbers] = 0
    return pointer


def buffers_of(state: State) -> Buffers:
    contents = (state.memory.contents(number) if number else None for number in state.buffers)
    return tuple(
        None if found is None else Buffer(found.astype(np.uint8), cells.unknown_bits(found)) for found in contents
    )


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
