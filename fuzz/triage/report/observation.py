"""What the reference did in the thread that goes wrong: its inputs, its results, and what each result comes from."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oracles.buffers import Buffer
from oracles.comparison import wrong_bytes
from oracles.reference import Expectation, Stop, interpret
from oracles.reference.recording import Event, Recording
from oracles.values import Place, Span, Typed, read_typed
from oracles.verdict import Result
from warpsmith.case import Case
from warpsmith.ir.model import Local, Value
from warpsmith.ir.types import I8, ArrayType, Type, is_address, scalars_in
from warpsmith.typed import fields_of

_MOST_DIFFERENCES = 4
_MOST_LOOSE_BYTES = 8


class Difference(NamedTuple):
    place: Place
    expected: Typed
    actual: Typed
    is_stored: bool  # The IR stores there. Otherwise it leaves those bytes alone.


class Input(NamedTuple):
    place: Place
    value: Typed
    is_parameter: bool  # It is the argument itself, and not something in its buffer.


def accessed_type(event: Event, span: Span) -> Type:
    """That of a load or a store, or bytes for a block copy."""
    instruction = event.instruction
    if instruction.op == "store":
        type_ = instruction.operands[0].type
    elif instruction.op == "cmpxchg":
        type_ = instruction.operands[1].type
    elif instruction.name:
        type_ = instruction.type
    else:
        return ArrayType(span.size, I8)
    return ArrayType(span.size, I8) if any(map(is_address, scalars_in(type_))) else type_


def observe(case: Case, result: Result, release: int) -> Observation | None:
    """None for a case that the reference cannot run."""
    with suppress(Stop):
        return Observation(case, result, release, interpret(case, release))
    return None


class Observation:
    def __init__(self, case: Case, result: Result, release: int, expectation: Expectation, thread: int = 0) -> None:
        """`thread` is the one to follow if no thread stores to the first wrong byte."""
        self.case, self.result, self.expectation = case, result, expectation
        self.layout, self.recording = case.target.layout(release), Recording(case, release)
        offsets = wrong_bytes(expectation, result.actual) if result.actual else []
        self.wrong_count = sum(map(len, offsets))
        self._wrong = [Place(index, int(at)) for index, found in enumerate(offsets) for at in found[:4096]]
        self.place = self._wrong[0] if self._wrong else None  # The first wrong byte.
        writer = self.recording.last_writer(self.place) if self.place else None
        self.thread = thread if writer is None else writer
        self.events = self.recording.events(self.thread)
        self.sources: dict[int, list[Event]] = {}  # By an event's number, those that gave its operands or its bytes.
        self.origins: dict[int, frozenset[Place]] = {}  # And the bytes of arguments and variables behind its value.
        self._follow()

    def _follow(self) -> None:
        case = self.case
        latest: dict[tuple[str, str], Event] = {}
        written: dict[Place, Event] = {}
        passed = {one.name: self.parameter_origins(at) for at, one in enumerate(case.entry.parameters)}

        def definitions(function: str, values: Iterable[Value]) -> list[tuple[str, Local]]:
            """A callee's parameter stands for what any direct call passes for it."""
            names = [one.name for one in case.module.function(function).parameters]
            found = [(function, one) for one in values if isinstance(one, Local)]
            calls = [(f.name, one) for f in case.module.functions for one in f.instructions() if one.callee == function]
            for at in [names.index(one.name) for _, one in found if one.name in names]:
                found += [(f, one) for f, call in calls if isinstance(one := call.operands[1 + at], Local)]
            return found

        for event in self.events:
            used = definitions(event.function, event.instruction.operands)
            if callee := next((one for one in case.module.functions if one.name == event.instruction.callee), None):
                returns = (one for one in callee.instructions() if one.op == "ret")
                used += definitions(callee.name, [value for one in returns for value in one.operands])
            data = [latest[f, one.name] for f, one in used if (f, one.name) in latest and not is_address(one.type)]
            addresses = [latest[f, one.name] for f, one in used if (f, one.name) in latest and is_address(one.type)]
            loaded = event.loads.places() if event.loads else []
            data += {written[place].number: written[place] for place in loaded if place in written}.values()
            self.sources[event.number] = data + addresses
            self.origins[event.number] = frozenset(place for place in loaded if place not in written).union(
                *(self.origins[one.number] for one in data),
                *(passed.get(one.name, ()) for function, one in used if function == case.kernel),
            )
            latest[event.function, event.instruction.name] = event
            written |= dict.fromkeys(event.stores.places() if event.stores else (), event)

    def parameter_origins(self, index: int) -> frozenset[Place]:
        if is_address(self.case.parameters[index].type):
            return frozenset()
        return frozenset(Span(index, 0, len(self.case.arguments[index])).places())

    def store_to(self, place: Place) -> Event | None:
        return next((one for one in reversed(self.events) if one.stores and one.stores.covers(place)), None)

    @cached_property
    def store(self) -> Event | None:
        """The one that gives the first wrong byte its right value."""
        return self.store_to(self.place) if self.place else None

    @cached_property
    def conditions(self) -> list[Event]:
        """Those whose values decide a branch, before the store if there is one."""
        branches = [
            (f.name, one) for f in self.case.module.functions for one in f.instructions() if one.op in ("br", "switch")
        ]
        names = {
            (f, one.operands[0].name) for f, one in branches if one.operands and isinstance(one.operands[0], Local)
        }
        earlier = (one for one in self.events if not self.store or one.number < self.store.number)
        return [one for one in earlier if (one.function, one.instruction.name) in names]

    @cached_property
    def relevant(self) -> list[Event]:
        """Those behind the first wrong byte and the branches before it, or all if no store leads to it."""
        if not self.store:
            return self.events
        pending, found = [self.store, *self.conditions], set()
        while pending:
            if (event := pending.pop()).number not in found:
                found.add(event.number)
                pending += self.sources[event.number]
        return [event for event in self.events if event.number in found]

    @cached_property
    def differences(self) -> list[Difference]:
        """The first few, each with the type that the IR stores there."""
        found: list[Difference] = []
        covered: set[Place] = set()
        for place in self._wrong:
            if place in covered or len(found) == _MOST_DIFFERENCES:
                continue
            assert isinstance(place.object, int)
            expected, actual = self.expectation.buffers[place.object], self.result.actual[place.object]
            assert expected
            assert actual
            writer = self.recording.last_writer(place)
            events = self.events if writer in (None, self.thread) else self.recording.events(writer or 0)
            store = next((one for one in reversed(events) if one.stores and one.stores.covers(place)), None)
            if store and store.stores:
                span, type_ = store.stores, accessed_type(store, store.stores)
            else:
                wrong = expected.differs_from(actual)[place.offset :][:_MOST_LOOSE_BYTES]
                span = Span(*place, len(wrong) if wrong.all() else int(np.argmin(wrong)) or 1)
                type_ = ArrayType(span.size, I8) if span.size > 1 else I8
            values = [read_typed(one, span.offset, type_, self.layout) for one in (expected, actual)]
            found.append(Difference(span.start, values[0], values[1], store is not None))
            covered.update(span.places())
        return found

    def _given(self, place: Place, type_: Type) -> Typed:
        """What an argument holds before the launch. A link reads as the buffer that it points to."""
        assert isinstance(place.object, int)
        value = read_typed(Buffer.known(self.case.arguments[place.object]), place.offset, type_, self.layout)
        links = {
            8 * (one.offset - place.offset): Place(one.target, 0)
            for one in self.case.links
            if one.argument == place.object
        }
        pairs = zip(value.scalars, fields_of(type_, self.layout), strict=True)
        return Typed(type_, tuple(one._replace(place=links.get(start)) for one, (_, start) in pairs))

    @cached_property
    def inputs(self) -> list[Input]:
        """The arguments that go by value and what the thread loads from the others, those that matter first."""
        case, found = self.case, {}
        for index, (parameter, value) in enumerate(zip(case.parameters, self.recording.arguments(0), strict=False)):
            if parameter.byval is not None:
                value = self._given(Place(index, 0), parameter.byval)  # noqa: PLW2901
            if value and not parameter.is_buffer:
                found[index, 0, value.type] = Input(Place(index, 0), value, True)
        for event in self.events:
            span = event.loads
            if span and isinstance(span.object, int) and not self.origins[event.number].isdisjoint(span.places()):
                type_ = accessed_type(event, span)
                value = self._given(span.start, type_)
                found.setdefault((span.object, span.offset, type_), Input(span.start, value, False))
        behind = self.origins[self.store.number] if self.store else frozenset()
        used = frozenset[Place]().union(*(self.origins[event.number] for event in self.relevant))
        return sorted(found.values(), key=lambda one: (one.place not in behind, one.place not in used))
