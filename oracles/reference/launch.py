"""Runs a case: sets up its arguments, runs it as often as its latitude needs, and reads the buffers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oracles.buffers import Buffer, Buffers
from oracles.reference import access, cells
from oracles.reference.annotations import restricted
from oracles.reference.lanes import Array, Datum
from oracles.reference.machine import Machine
from oracles.reference.races import check_accesses, written_cells
from oracles.reference.state import Contention, Frame, State, Watcher
from oracles.reference.stops import Indeterminate, Stop, Undefined
from warpsmith import limits
from warpsmith.backends.targets import OPENCL, Target
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.model import SHADER_STAGE, Local, Parameter, attribute, launch_bound
from warpsmith.ir.types import METADATA, TOKEN, UNMODELLED, VOID, PointerType, Type, leaf_count, scalars_in, space_of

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
) -> Expectation:
    """Raises Undefined or Indeterminate if there is nothing to expect."""
    layout = case.target.layout(release)
    _check_launch(case)
    try:
        with np.errstate(all="ignore"):
            _check_types(case, layout)
            state = State(case, layout, lenient, most_steps)
            state.watcher = watcher
            numbers = run_kernel(state)
            if contention := check_accesses(state, written := written_cells(state)):
                state = State(case, layout, lenient, most_steps)
                state.contention, state.watcher = contention, watcher
                numbers = run_kernel(state)
                written = written_cells(state)
            variants = _variants(case, layout, contention) if state.choices and not state.broken_flags else ()
    except Unsized as error:
        raise Indeterminate(f"{error} is not modelled") from None
    spans = [(state.memory.start[number], state.memory.size[number]) for number in numbers if number]
    bits = 8 * sum(int(np.count_nonzero(written[start : start + size])) for start, size in spans)
    broken = frozenset(state.broken_flags)
    poison = tuple(state.memory.contents(number) & cells.POISON != 0 if number else None for number in numbers)
    costs = state.work, state.visits, state.stack_peak, state.call_depth
    return Expectation(_buffers(state, numbers), variants, bits, *costs, broken, poison)


def _check_launch(case: Case) -> None:
    if case.target.name == OPENCL.name:
        raise Indeterminate("an OpenCL kernel is only compiled and validated")
    is_compute = attribute(case.entry.attributes, SHADER_STAGE) == "compute" and not case.entry.parameters
    if not (is_compute if case.target.is_shader else case.entry.is_kernel):
        raise Indeterminate(f"@{case.kernel} is not the entry point of a kernel or a compute shader")
    required, most = (launch_bound(case.entry, name) for name in ("reqntid", "maxntid"))
    if (required and case.launch.block != required) or (most and case.launch.block > most):
        raise Undefined(f"the kernel's launch bounds do not allow blocks of {case.launch.block} threads")


def _check_types(case: Case, layout: Layout) -> None:
    types = {parameter.type.text: parameter.type for parameter in case.entry.parameters}
    for instruction in case.module.instructions():
        types[instruction.type.text] = instruction.type
        for operand in instruction.operands:
            if type(operand) is not Local:
                types[operand.type.text] = operand.type
    for type_ in types.values():
        _check_type(type_, case.target, layout)


@lru_cache(4096)
def _check_type(type_: Type, target: Target, layout: Layout) -> None:
    if type_ in (VOID, METADATA, TOKEN, UNMODELLED):
        return
    if layout.store_size(type_) > limits.VALUE_BYTES or leaf_count(type_) > 8 * limits.VALUE_BYTES:
        raise Indeterminate(f"a value of type {type_.text[:60]} is larger than the limit of {limits.VALUE_BYTES} bytes")
    for element in scalars_in(type_):
        if isinstance(element, PointerType) and element.space not in target.spaces:
            raise Indeterminate(f"address space {element.space} is not modelled")


def run_kernel(state: State) -> list[int]:
    """Runs a new state to its end. Returns the object number of each argument's buffer, or 0."""
    case, machine, numbers = state.case, Machine(state), state.buffers
    state.frame = Frame(case.entry, {})
    for parameter, data in zip(case.parameters, case.arguments, strict=True):
        value = _argument(state, parameter, data)
        state.arguments.append(value)
        state.frame.values[parameter.name] = restricted(state, value, parameter.type, parameter.attributes)
        numbers.append(state.memory.count - 1 if parameter.is_buffer else 0)
    machine.constants.place_globals()
    machine.run()
    return numbers


def _argument(state: State, parameter: Parameter, data: bytes) -> Datum:
    memory, contents = state.memory, np.frombuffer(data, np.uint8)
    stated = int(attribute(parameter.attributes, "align") or 0)
    if not isinstance(parameter.type, PointerType):
        size = state.layout.store_size(parameter.type)
        return cells.decode(
            contents[None, :size].astype(np.uint64).repeat(state.count, 0), parameter.type, state.layout
        )
    space = space_of(parameter.type)
    home = space or state.target.global_space
    is_for_one = home in (state.target.shared_space, state.target.local_space)  # Only one block has what is given.
    if space not in state.target.argument_spaces or (is_for_one and state.case.launch.grid > 1):
        raise Indeterminate(f"a host cannot pass a pointer to address space {space}")
    if attribute(parameter.attributes, "byref") is not None:
        raise Indeterminate("a byref argument is not modelled")
    if parameter.byval is not None:
        pointer = access.push(state, len(data), stated or state.layout.align(parameter.byval), space)
        numbers = state.frame.allocas[-1]
        memory.cells[memory.start[numbers][:, None] + np.arange(len(data))] = contents
        state.byval_objects += numbers.tolist()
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


def _buffers(state: State, numbers: list[int]) -> Buffers:
    contents = (state.memory.contents(number) if number else None for number in numbers)
    return tuple(
        None if found is None else Buffer(found.astype(np.uint8), cells.unknown_bits(found)) for found in contents
    )


def _variants(case: Case, layout: Layout, contention: Contention | None) -> tuple[Buffers, ...]:
    """The buffers under every way of choosing whether to fuse, or nothing if there are too many ways."""
    variants: list[Buffers] = []
    plans: list[tuple[int, ...]] = [()]
    while plans:
        if len(variants) + len(plans) > _MOST_CHOICES:
            return ()
        state, plan = State(case, layout), plans.pop()
        state.contention, state.plan = contention, plan
        try:
            numbers = run_kernel(state)
        except Stop:
            return ()
        variants.append(_buffers(state, numbers))
        taken = plan + (0,) * (len(state.choices) - len(plan))
        plans += [(*taken[:at], way) for at in range(len(plan), len(taken)) for way in range(1, state.choices[at])]
    return tuple(variants)
