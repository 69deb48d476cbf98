"""Records a run of the reference, so that a report can say what one thread computed, loaded and stored."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from oracles.buffers import Buffer, Buffers
from oracles.reference import cells
from oracles.reference.access_log import Access
from oracles.reference.lanes import Datum, Lanes
from oracles.reference.launch import buffers_of, start_kernel
from oracles.reference.memory import SPACE_BITS
from oracles.reference.state import State
from oracles.reference.stops import OverLimit, Stop
from oracles.tracing import MOST_STEPS
from oracles.values import Object, Place, Scalar, Span, Typed
from warpsmith.case import Case
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import Instruction, Local, Value
from warpsmith.ir.types import Type, VectorType, members

Change = Callable[[int, Datum], Datum]  # From an event's number and its result to the result that the run goes on with.


class Event(NamedTuple):
    """One executed instruction that gave a value or touched memory. A call follows the events of its callee."""

    number: int  # Among the events of all threads.
    function: str
    instruction: Instruction
    operands: tuple[Typed | None, ...]
    result: Typed | None
    loads: Span | None
    stores: Span | None


class _Moment:
    """An event in all the threads that ran it together."""

    def __init__(self, state: State, instruction: Instruction, operands: list[Datum | None]) -> None:
        self.function, self.mask = state.frame.function.name, state.mask
        self.instruction, self.operands = instruction, operands
        self.result: Datum | None = None
        self.accesses: list[Access] = []


class Recording:
    """Of a case that `interpret` has taken, and so is within its limits."""

    def __init__(self, case: Case, release: int, change: Change | None = None) -> None:
        self._state = state = State(case, case.target.layout(release))
        self._change = change
        self._moments: list[_Moment] = []
        self._objects: dict[int, Object] = {}
        self.initial: dict[str, Buffer] = {}  # What each variable starts with, by `@` and its name.
        self.buffers: Buffers = ()
        self.stop: Stop | None = None
        try:
            with np.errstate(all="ignore"), suppress(Unsized):
                self._machine = start_kernel(state)
                self._name_objects()
                state.watcher, state.on_access = self._on_value, self._on_access
                self._machine.run()
                self.buffers = buffers_of(state)
        except Stop as stop:
            self.stop = stop

    def _name_objects(self) -> None:
        state = self._state
        for index, value in enumerate(state.arguments):
            if isinstance(value, Lanes) and value.origin is not None:
                self._objects |= dict.fromkeys((value.origin >> SPACE_BITS).ravel().tolist(), index)
        for variable in state.case.module.variables:
            address = self._machine.constants.value(variable.address)
            assert isinstance(address, Lanes)
            assert address.origin is not None
            numbers = (address.origin >> SPACE_BITS).tolist()
            self._objects |= dict.fromkeys(numbers, f"@{variable.name}")
            contents = state.memory.contents(numbers[0])
            self.initial[f"@{variable.name}"] = Buffer(contents.astype(np.uint8), cells.unknown_bits(contents))

    def _operand(self, operand: Value) -> Datum | None:
        if isinstance(operand, Local):
            return self._state.frame.values.get(operand.name)
        with suppress(Stop, Unsized):
            return self._machine.constants.value(operand)
        return None

    def _moment(self, instruction: Instruction) -> _Moment:
        """An instruction's accesses come before its value, and belong to the same event."""
        last = self._moments[-1] if self._moments else None
        if last and last.instruction is instruction and last.result is None and last.mask is self._state.mask:
            is_unfinished = instruction.name or not any(access.kind.writes for access in last.accesses)
            if is_unfinished or (instruction.op == "call" and len(last.accesses) == 1):
                return last
        if len(self._moments) >= MOST_STEPS:
            raise OverLimit(f"it runs longer than the {MOST_STEPS} steps that are recorded")
        self._moments.append(_Moment(self._state, instruction, list(map(self._operand, instruction.operands))))
        return self._moments[-1]

    def _on_access(self, access: Access) -> None:
        self._moment(access.instruction).accesses.append(access)

    def _on_value(self, state: State, instruction: Instruction, value: Datum) -> None:
        moment = self._moment(instruction)
        if self._change:
            value = state.frame.values[instruction.name] = self._change(len(self._moments) - 1, value)
        moment.result = value
        if instruction.op == "alloca" and isinstance(value, Lanes) and value.origin is not None:
            self._objects |= dict.fromkeys((value.origin[state.running] >> SPACE_BITS).tolist(), f"%{instruction.name}")

    def _object(self, number: int) -> Object:
        return self._objects.get(number, f"object {number}")

    def _scalars(self, value: Datum, type_: Type, thread: int) -> list[Scalar]:
        if isinstance(value, tuple):
            return [one for pair in zip(value, members(type_), strict=True) for one in self._scalars(*pair, thread)]
        if isinstance(type_, VectorType):
            return [self._scalars(value.row(at), type_.element, thread)[0] for at in range(type_.count)]
        parts = value.bits, value.unknown, value.poison, value.origin, value.spread
        bits, unknown, poison, origin, spread = (0 if part is None else int(part[thread]) for part in parts)
        place = Place(self._object(origin >> SPACE_BITS), bits - (bits >> 63 << 64)) if origin else None
        return [Scalar(type_, bits, unknown, bool(poison), place, spread)]

    def _typed(self, value: Datum | None, type_: Type, thread: int) -> Typed | None:
        return None if value is None else Typed(type_, tuple(self._scalars(value, type_, thread)))

    def _span(self, accesses: list[Access], thread: int) -> Span | None:
        rows = [row for access in accesses for row in access.cells[access.lanes == thread] if len(row)]
        if not rows:
            return None
        memory, first = self._state.memory, int(rows[0][0])
        number = int(np.searchsorted(memory.start[: memory.count], first, side="right")) - 1
        return Span(self._object(number), first - int(memory.start[number]), len(rows[0]))

    def last_writer(self, place: Place) -> int | None:
        """The thread that was the last to store to this byte of an argument's buffer."""
        assert isinstance(place.object, int)
        cell = self._state.memory.start[self._state.buffers[place.object]] + place.offset
        for access in (access for moment in reversed(self._moments) for access in moment.accesses):
            if access.kind.writes and len(threads := access.lanes[(access.cells == cell).any(axis=1)]):
                return int(threads[-1])
        return None

    def arguments(self, thread: int) -> list[Typed | None]:
        pairs = zip(self._state.arguments, self._state.case.parameters, strict=False)
        return [self._typed(value, parameter.type, thread) for value, parameter in pairs]

    def events(self, thread: int) -> list[Event]:
        return [self._event(number, one, thread) for number, one in enumerate(self._moments) if one.mask[thread]]

    def _event(self, number: int, moment: _Moment, thread: int) -> Event:
        instruction, accesses = moment.instruction, moment.accesses
        pairs = zip(moment.operands, instruction.operands, strict=True)
        return Event(
            number,
            moment.function,
            instruction,
            tuple(self._typed(value, operand.type, thread) for value, operand in pairs),
            self._typed(moment.result, instruction.type, thread),
            self._span([one for one in accesses if not one.kind.writes or one.kind.operation], thread),
            self._span([one for one in accesses if one.kind.writes], thread),
        )
