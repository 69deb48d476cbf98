"""Holds a trace of the compiled code against the reference's run, and marks the line where the two part."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from fuzz.triage.report.culprit import Culprit
from fuzz.triage.report.excerpt import Excerpt, Row
from fuzz.triage.report.markdown import code
from fuzz.triage.report.observation import Observation
from fuzz.triage.report.slicing import Flow, is_named, part_of
from fuzz.triage.report.spelling import spell_place, spell_scalar
from oracles.tracing import Patch, Question, Register, Trace
from oracles.values import Place, Scalar, Span, Typed, paths_in
from warpsmith.ir.literals import spell_name
from warpsmith.ir.model import Variable
from warpsmith.ir.types import integer, width

Tracer = Callable[[Question], Trace | None]
_MOST_ROWS, _MOST_AFTER = 12, 3
_MOST_PATCHES, _MOST_PATCHED_STEPS = 24, 20_000  # Each patch takes another traced run.
_MOST_REGISTERS, _MOST_BYTES = 4, 8


class _Known(NamedTuple):
    """One scalar of an IR value."""

    name: str
    value: Scalar
    origins: frozenset[Place]


class _Suspect(NamedTuple):
    """A register that has, in some of its bits, what a wrong IR value has."""

    patch: Patch  # Gives it the right bits.
    name: str
    expected: Scalar
    actual: Scalar
    is_whole: bool  # The register has all of that scalar, and nothing else.


class WrongInitializer(NamedTuple):
    variable: Variable
    line: int
    offset: int
    expected: str  # Bytes in hex, or an address.
    actual: str


def _letters(name: str) -> str:
    """A backend respells what its language cannot have in a name."""
    return re.sub(r"[\W_]", "", name)


def _named(name: str, value: Typed) -> Iterator[tuple[str, Scalar]]:
    return ((name + path, one) for path, one in zip(paths_in(value.type), value.scalars, strict=True))


def _holds(register: Scalar, value: Scalar) -> bool:
    """Whether a register has the value, extended either way."""
    size, room = width(value.type), width(register.type)
    if value.unknown or value.is_poison or value.place or register.place or register.unknown or size > room:
        return False
    return register.bits in (value.bits, value.bits - (value.bits >> size - 1 << size) & (1 << room) - 1)


class Marker:
    def __init__(self, seen: Observation, tracer: Tracer, trace: Trace, text: str) -> None:
        self._seen, self._tracer, self._trace, self._text = seen, tracer, trace, text
        self._case, self._steps, self._flow = seen.case, trace.steps, Flow(trace.steps)
        place, self._is_same_thread = seen.place, trace.thread == seen.thread
        stores = [at for at, step in enumerate(self._steps) if place and step.stores and step.stores.covers(place)]
        self._end = len(self._steps) - 1 if trace.fault else stores[-1] if stores else None
        self._culprit, self._is_arbitrary = Culprit(""), False

    @cached_property
    def _slice(self) -> list[int]:
        """The steps behind the wrong store or the fault, the nearest first, and then the branches before it."""
        end, place, flow = self._end, self._seen.place, self._flow
        if end is None:
            return []
        step = self._steps[end]
        parts = [
            one
            for at, one in enumerate(step.reads)
            if place and step.stores and part_of(step.stores, at, len(step.reads)).covers(place)
        ]
        first = flow.sources(end, step.address or step.reads if self._trace.fault else (*parts, *step.address))
        branches = [at for at in reversed(range(end)) if self._steps[at].is_branch]
        return list(dict.fromkeys([end, *flow.behind(first), *flow.behind(branches)]))

    @cached_property
    def _known(self) -> list[_Known]:
        """The reference's values, parameters first."""
        seen, found = self._seen, []
        for at, (one, value) in enumerate(zip(self._case.entry.parameters, seen.recording.arguments(0), strict=False)):
            scalars = _named(f"%{spell_name(one.name)}", value) if value else ()
            found += [_Known(*pair, seen.parameter_origins(at)) for pair in scalars]
        for event in seen.events if self._is_same_thread else ():
            scalars = _named(f"%{spell_name(event.instruction.name)}", event.result) if event.result else ()
            found += [_Known(*pair, seen.origins[event.number]) for pair in scalars]
        return found

    def _counterpart(self, at: int, index: int) -> _Known | None:
        """The first IR value that a register equals, and that comes from the same inputs."""
        register, origins = self._steps[at].writes[index].value, self._flow.origins[at][index]
        objects = {place.object for place in origins}
        alike = [
            one
            for one in self._known
            if origins
            and _holds(register, one.value)
            and origins <= one.origins
            and objects == {p.object for p in one.origins}
        ]
        fewest = min((len(one.origins) for one in alike), default=0)
        alike = [one for one in alike if len(one.origins) == fewest]
        if len(origins) == fewest or len({one.name.partition("[")[0] for one in alike}) == len(alike):
            return alike[0] if alike else None
        # Several elements of one value are equal, and the bytes that the register comes from tell them apart.
        start = min(place.offset for place in alike[0].origins)
        ending = f"[{(min(place.offset for place in origins) - start) * 8 // width(alike[0].value.type)}]"
        return next((one for one in alike if one.name.endswith(ending)), None)

    @cached_property
    def wrong_initializer(self) -> WrongInitializer | None:
        """A variable that the wrong value is loaded from, at bytes that start out otherwise than in the IR."""
        variables = {_letters(one.name): one for one in self._case.module.variables}
        for at in self._slice:
            for name, offset in self._flow.unwritten[at]:
                theirs = self._trace.initializers.get(name) if isinstance(name, str) else None
                if not theirs or not theirs.line or not (variable := variables.get(_letters(str(name)))):
                    continue
                ours, span = self._seen.recording.initial[f"@{variable.name}"], self._steps[at].loads
                if not span or not 0 <= offset < len(ours.data) or span.offset < 0:
                    continue
                if offset >= len(theirs.data) or (theirs.data[offset] ^ ours.data[offset]) & ~ours.unknown[offset]:
                    first = max(span.offset, offset - _MOST_BYTES + 1)
                    part = slice(first, min(span.offset + span.size, first + _MOST_BYTES))
                    expected, actual = ours.data[part].tobytes().hex(" "), theirs.data[part].hex(" ") or "nothing"
                    return WrongInitializer(variable, theirs.line, first, expected, actual)
                if addresses := self._wrong_address(at, Place(f"@{variable.name}", span.offset)):
                    return WrongInitializer(variable, theirs.line, span.offset, *addresses)
        return None

    def _wrong_address(self, at: int, place: Place) -> tuple[str, str] | None:
        """The bytes of an address are open, so it is compared by where it points: elsewhere, or nowhere at all."""
        loads = (one for one in self._seen.events if one.loads and one.loads.start == place and one.result)
        ours = next(
            (one.result.scalars[0].place for one in loads if one.result and not self._seen.store_to(place)), None
        )
        loaded = self._steps[at].writes[0].value
        if not ours or width(loaded.type) < 32 or (loaded.bits and not loaded.place):
            return None
        expected, actual = spell_place(ours, self._case), spell_scalar(loaded, self._case)
        is_same = loaded.place and (_letters(str(loaded.place.object)), loaded.place.offset) == (
            _letters(str(ours.object)),
            ours.offset,
        )
        return None if is_same else (expected, actual)

    def _wrong_scalars(self) -> Iterator[tuple[str, Scalar, Scalar]]:
        """The culprit's, and those that the kernel stores."""
        culprit, stored = self._culprit, self._seen.differences[0]
        wrongs = [(culprit.name, *culprit.wrong)] if culprit.name and culprit.wrong else []
        if self._seen.store and self._seen.store.instruction.op == "store":
            name = getattr(self._seen.store.instruction.operands[0], "name", "")
            wrongs.append((f"%{spell_name(name)}" if name else "the constant", stored.expected, stored.actual))
        for name, expected, actual in wrongs:
            paths = paths_in(expected.type)
            yield from (
                (name + paths[at], expected.scalars[at], actual.scalars[at]) for at in actual.differences(expected)
            )

    def _suspects(self) -> Iterator[_Suspect]:
        for name, expected, actual in self._wrong_scalars():
            for at in sorted(self._slice):
                step = self._steps[at]
                is_argument = any(isinstance(place.object, int) for place in self._flow.unwritten[at])
                if is_argument and not self._culprit.is_input and not self._strays(at):
                    continue  # It reads an input where the IR does.
                for index, register in enumerate(step.writes):
                    found = [] if register.value.place else list(_fields(at, register, name, expected, actual))
                    twin = self._counterpart(at, index) if found else None
                    if not twin or twin.name.partition("[")[0] == name.partition("[")[0]:
                        yield from found

    def _cures(self, patch: Patch) -> bool:
        place = self._seen.place
        assert place
        assert isinstance(place.object, int)
        again = self._tracer(Question(place, self._trace.thread, patch))
        expected, actual = (
            self._seen.expectation.buffers[place.object],
            again and again.buffers and again.buffers[place.object],
        )
        return bool(expected and actual and not expected.differs_from(actual)[place.offset])

    @cached_property
    def _read_by_the_ir(self) -> set[Place]:
        return {place for event in self._seen.events if event.loads for place in event.loads.places()}

    @cached_property
    def _used(self) -> set[tuple[int, str]]:
        """The step and the name of each register that the slice reads."""
        reads = ((user, one) for user in self._slice for one in self._steps[user].reads + self._steps[user].address)
        return {(writer, one.name) for user, one in reads for writer in self._flow.sources(user, [one])}

    def _strays(self, at: int) -> Span | None:
        """Of a load from a buffer: a register's worth of bytes that the IR never reads."""
        step = self._steps[at]
        if not step.loads or not isinstance(index := step.loads.object, int) or not self._is_same_thread:
            return None
        used = self._used
        parts = [
            part_of(step.loads, number, len(step.writes))
            for number, one in enumerate(step.writes)
            if (at, one.name) in used
        ]
        is_buffer = self._case.parameters[index].is_buffer
        return next((one for one in parts if is_buffer and self._read_by_the_ir.isdisjoint(one.places())), None)

    def _value(self, at: int, index: int) -> str:
        register = self._steps[at].writes[index]
        if twin := self._counterpart(at, index):
            value = twin.value if width(twin.value.type) == width(register.value.type) else register.value
            return f"{spell_scalar(value, is_brief=True)} ({twin.name})"
        return spell_scalar(register.value, self._case, is_brief=True)

    def _comment(self, at: int) -> str:
        step = self._steps[at]
        values = [self._value(at, index) for index in range(min(len(step.writes), _MOST_REGISTERS))]
        text = ", ".join(values + ["..."] * (len(step.writes) - len(values)))
        if step.is_branch and step.reads:
            return f"{step.reads[0].name} is {spell_scalar(step.reads[0].value, is_brief=True)}"
        if step.stores and is_named(step.stores):
            return f"{text} to {self._span(step.stores)}".strip()
        if self._reads_junk(at):
            return f"{text}, from bytes that this thread never set"
        is_matched = step.writes and self._counterpart(at, 0)
        return (
            f"{text} from {self._span(step.loads)}" if step.loads and is_named(step.loads) and not is_matched else text
        )

    def _reads_junk(self, at: int) -> bool:
        step, given = self._steps[at], self._trace.initializers
        places = [one for one in self._flow.unwritten[at] if isinstance(one.object, str) and one.object not in given]
        return self._is_arbitrary and bool(places) and not any(one.value.place for one in step.writes)

    def _declarations(self, steps: list[int]) -> list[Row]:
        """The lines of the variables whose initial bytes these steps load."""
        names = {place.object for at in steps for place in self._flow.unwritten[at]}
        lines = sorted(one.line for name, one in self._trace.initializers.items() if name in names and one.line)
        return [Row(line, self._text.split("\n")[line - 1]) for line in lines]

    def _span(self, span: Span) -> str:
        return spell_place(span.start, self._case)

    def _rows(self, marks: dict[int, str], comments: dict[int, str] | None = None) -> tuple[Row, ...]:
        """The marked steps, the nearest of those that they come from, and the way on to the store."""
        flow, end = self._flow, self._end
        ending = [] if end is None else [end]
        is_plumbing = (lambda at: False) if self._trace.fault else flow.is_plumbing
        useful = dict.fromkeys(at for at in self._slice if not is_plumbing(at))
        after = flow.after(min(marks), useful) if marks else []
        before = [at for at in flow.behind(marks or ending) if not is_plumbing(at) and (at in useful or end is None)]
        branches = [at for at in useful if self._steps[at].is_branch][:1]

        chosen = list(dict.fromkeys([*marks, *ending, *after[:_MOST_AFTER], *before, *flow.behind(branches)]))
        shown = sorted([at for at in chosen if at in marks or not is_plumbing(at)][:_MOST_ROWS])
        comments = comments or {}
        steps = ((at, self._steps[at]) for at in shown)
        rows = [Row(step.line, step.text, comments.get(at, self._comment(at)), marks.get(at, "")) for at, step in steps]
        return (*self._declarations(shown), *rows)

    def _caption(self, meaning: str) -> str:
        thread = f" in thread {self._trace.thread}" if self._case.launch.threads > 1 else ""
        legend = "with each line's value, and in brackets the IR value that it equals"
        return f"The {self._case.target.output} that leads there{thread}, {legend}. {meaning}"

    def excerpt(self, culprit: Culprit, is_arbitrary: bool) -> Excerpt | None:
        """`is_arbitrary` if the wrong value depends on what the ISA leaves open."""
        self._culprit, self._is_arbitrary = culprit, is_arbitrary
        if initializer := self.wrong_initializer:
            return self._of_initializer(initializer)
        if self._trace.fault:
            return self._of_fault()
        if self._end is None:
            return self._of_missing_store()
        tries = min(_MOST_PATCHES, _MOST_PATCHED_STEPS // len(self._steps))
        if suspect := next((one for one in islice(self._suspects(), tries) if self._cures(one.patch)), None):
            return self._of_suspect(suspect)
        return self._of_store()

    def _of_initializer(self, wrong: WrongInitializer) -> Excerpt:
        mark = f"at byte {wrong.offset} it has {wrong.actual}, where the IR has {wrong.expected}"
        row = Row(wrong.line, self._text.split("\n")[wrong.line - 1], mark=mark)
        rows = (row, *(one for one in self._rows({}) if one.line != wrong.line))
        return Excerpt(self._caption("The marked variable starts with other bytes than the IR's."), rows)

    def _of_fault(self) -> Excerpt | None:
        if self._end is None or self._end < 0:
            return None
        step = self._steps[self._end]
        span = step.loads or step.stores
        where = f", of {span.size} bytes at {self._span(span)}" if span and is_named(span) else ""
        rows = self._rows({self._end: f"faults: {self._trace.fault}{where}"}, {self._end: ""})
        return Excerpt(
            self._caption("The marked line is where it stops."),
            rows,
        )

    def _of_suspect(self, suspect: _Suspect) -> Excerpt:
        at, register = suspect.patch.step, suspect.patch.register
        expected, actual = (spell_scalar(one, is_brief=True) for one in (suspect.expected, suspect.actual))
        is_alone = suspect.is_whole and len(self._steps[at].writes) == 1
        mark = (
            f"wrong: the IR's {suspect.name} is {expected}"
            if is_alone
            else f"{register} is wrong: the IR's {suspect.name} is {expected}, not {actual}"
        )
        mark += f"; it reads {self._span(stray)}, which the IR never does" if (stray := self._strays(at)) else ""
        meaning = f"The marked line is the first seen to hold the wrong {code(suspect.name)}: with the right value put"
        meaning += f" in {code(register)} there, the first wrong byte comes out right."
        return Excerpt(
            self._caption(meaning),
            self._rows({at: mark}, {at: actual} if is_alone and not self._steps[at].loads else {}),
        )

    def _of_store(self) -> Excerpt:
        assert self._end is not None
        wrong = self._seen.differences[0]
        index = next(iter(wrong.actual.differences(wrong.expected)), 0)
        expected, actual = (spell_scalar(one.scalars[index], is_brief=True) for one in (wrong.expected, wrong.actual))
        actual += f" in element {path}" if (path := paths_in(wrong.actual.type)[index]) else ""
        where = spell_place(wrong.place, self._case)
        mark = (
            f"leaves {actual}, where the IR stores {expected}"
            if wrong.is_stored
            else f"changes {where}, which the IR leaves alone"
        )
        strays = {
            at: f"reads {self._span(one)}, which the IR never does" for at in self._slice if (one := self._strays(at))
        }
        meaning = "The marked store writes the wrong bytes. No earlier line was shown to be the first that is wrong."
        return Excerpt(self._caption(meaning), self._rows(dict(islice(strays.items(), 1)) | {self._end: mark}))

    def _of_missing_store(self) -> Excerpt | None:
        place = self._seen.place
        if not place:
            return None
        near = [
            at
            for at, step in enumerate(self._steps)
            if step.is_branch or (step.stores and step.stores.object == place.object)
        ]
        shown = sorted(
            [at for at in self._flow.behind(near[::-1][:_MOST_AFTER]) if not self._flow.is_plumbing(at)][:_MOST_ROWS]
        )
        rows = [Row(self._steps[at].line, self._steps[at].text, self._comment(at)) for at in shown]
        meaning = f"Nothing that runs stores to {code(spell_place(place, self._case))}, where the IR does."
        caption = f"{meaning} These are the last branches and stores to that buffer in the {self._case.target.output}."
        return Excerpt(caption if rows else meaning, tuple(rows))


def _fields(at: int, register: Register, name: str, expected: Scalar, actual: Scalar) -> Iterator[_Suspect]:
    """A register may have several narrow elements side by side, or one piece of a wide one."""
    size, room, bits = width(expected.type), width(register.value.type), register.value.bits
    if size > room >= 8:
        for start in range(0, size, room):
            right, wrong = (one.bits >> start & (1 << room) - 1 for one in (expected, actual))
            if right != wrong == bits:
                pieces = Scalar(integer(room), right), Scalar(integer(room), wrong)
                yield _Suspect(Patch(at, register.name, right), f"{name} from bit {start}", *pieces, True)
    elif _holds(register.value, actual):
        yield _Suspect(Patch(at, register.name, bits >> size << size | expected.bits), name, expected, actual, True)
    elif size > 1:
        for start in range(0, room - size + 1, size):
            if bits >> start & (1 << size) - 1 == actual.bits:
                patch = Patch(at, register.name, bits ^ (actual.bits ^ expected.bits) << start)
                yield _Suspect(patch, name, expected, actual, False)
