"""A trace of the compiled code beside the reference's run: the lines that matter, and the values in them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from fuzz.triage.report.excerpt import Row
from fuzz.triage.report.observation import Observation
from fuzz.triage.report.slicing import Flow, is_named, part_of
from fuzz.triage.report.spelling import spell_place, spell_scalar, spell_thread
from oracles.tracing import Trace
from oracles.values import Place, Scalar, Span, Typed, paths_in
from warpsmith.ir.literals import spell_name
from warpsmith.ir.types import width

MOST_ROWS, MOST_AFTER = 12, 3
_MOST_REGISTERS = 4


class _Known(NamedTuple):
    """One scalar of an IR value."""

    name: str
    value: Scalar
    origins: frozenset[Place]


def _named(name: str, value: Typed) -> Iterator[tuple[str, Scalar]]:
    return ((name + path, one) for path, one in zip(paths_in(value.type), value.scalars, strict=True))


def holds(register: Scalar, value: Scalar) -> bool:
    """Whether a register has the value, extended either way."""
    size, room = width(value.type), width(register.type)
    if value.unknown or value.is_poison or value.place or register.place or register.unknown or size > room:
        return False
    return register.bits in (value.bits, value.bits - (value.bits >> size - 1 << size) & (1 << room) - 1)


class AnnotatedTrace:
    def __init__(self, seen: Observation, trace: Trace, text: str, is_arbitrary: bool) -> None:
        """`text` is the output, and `is_arbitrary` says that the wrong value depends on what the ISA leaves open."""
        self.seen, self.case, self.trace, self.steps = seen, seen.case, trace, trace.steps
        self.flow, self.lines = Flow(trace.steps), text.split("\n")
        self._is_arbitrary, self._is_same_thread = is_arbitrary, trace.thread == seen.thread
        stores = [
            at for at, step in enumerate(self.steps) if seen.place and step.stores and step.stores.covers(seen.place)
        ]
        self.end = (
            len(self.steps) - 1 if trace.fault else stores[-1] if stores else None
        )  # The fault or the wrong store.

    @cached_property
    def slice(self) -> list[int]:
        """The steps behind the wrong store or the fault, the nearest first, and then the branches before it."""
        end, place, flow = self.end, self.seen.place, self.flow
        branches = [at for at in reversed(range(end or len(self.steps))) if self.steps[at].is_branch]
        if end is None:
            return flow.behind(branches)
        step = self.steps[end]
        parts = [
            one
            for at, one in enumerate(step.reads)
            if place and step.stores and part_of(step.stores, at, len(step.reads)).covers(place)
        ]
        first = flow.sources(end, step.address or step.reads if self.trace.fault else (*parts, *step.address))
        return list(dict.fromkeys([end, *flow.behind(first), *flow.behind(branches)]))

    @cached_property
    def _known(self) -> list[_Known]:
        """The reference's values, parameters first."""
        seen, found = self.seen, []
        for at, (one, value) in enumerate(zip(self.case.entry.parameters, seen.recording.arguments(0), strict=False)):
            scalars = _named(f"%{spell_name(one.name)}", value) if value else ()
            found += [_Known(*pair, seen.parameter_origins(at)) for pair in scalars]
        for event in seen.events if self._is_same_thread else ():
            scalars = _named(f"%{spell_name(event.instruction.name)}", event.result) if event.result else ()
            found += [_Known(*pair, seen.origins[event.number]) for pair in scalars]
        return found

    def counterpart(self, at: int, index: int) -> _Known | None:
        """The first IR value that a register equals, and that comes from the same inputs."""
        register, origins = self.steps[at].writes[index].value, self.flow.origins[at][index]
        objects = {place.object for place in origins}
        alike = [
            one
            for one in self._known
            if origins
            and holds(register, one.value)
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
    def _read_by_the_ir(self) -> set[Place]:
        return {place for event in self.seen.events if event.loads for place in event.loads.places()}

    @cached_property
    def _used(self) -> set[tuple[int, str]]:
        """The step and the name of each register that the slice reads."""
        reads = ((user, one) for user in self.slice for one in self.steps[user].reads + self.steps[user].address)
        return {(writer, one.name) for user, one in reads for writer in self.flow.sources(user, [one])}

    def strays(self, at: int) -> Span | None:
        """Of a load from an argument: a register's worth of bytes that the IR never reads."""
        step = self.steps[at]
        if not step.loads or not isinstance(index := step.loads.object, int) or not self._is_same_thread:
            return None
        parts = [
            part_of(step.loads, number, len(step.writes))
            for number, one in enumerate(step.writes)
            if (at, one.name) in self._used
        ]
        if not self.case.parameters[index].is_buffer:
            return next((one for one in parts if one.offset >= len(self.case.arguments[index])), None)
        return next((one for one in parts if self._read_by_the_ir.isdisjoint(one.places())), None)

    @property
    def faults_where_the_ir_goes(self) -> bool:
        """Whether the access that faults is to bytes that the IR accesses too, so that its address is not to blame."""
        spans = [span for event in self.seen.events for span in (event.loads, event.stores) if span]
        last = self.steps[-1].loads or self.steps[-1].stores if self.trace.fault and self.steps else None
        return bool(last and any(one.covers(last.start) and one.covers(last.places()[-1]) for one in spans))

    def _value(self, at: int, index: int) -> str:
        register = self.steps[at].writes[index]
        if twin := self.counterpart(at, index):
            value = twin.value if width(twin.value.type) == width(register.value.type) else register.value
            return f"{spell_scalar(value, is_brief=True)} ({twin.name})"
        return spell_scalar(register.value, self.case, is_brief=True)

    def comment(self, at: int) -> str:
        step = self.steps[at]
        values = [self._value(at, index) for index in range(min(len(step.writes), _MOST_REGISTERS))]
        text = ", ".join(values + ["..."] * (len(step.writes) - len(values)))
        if step.is_branch and step.reads:
            return f"{step.reads[0].name} is {spell_scalar(step.reads[0].value, is_brief=True)}"
        if step.stores and is_named(step.stores):
            return f"{text} to {self.span(step.stores)}".strip()
        if self._reads_junk(at):
            return f"{text}, from bytes that this thread never set"
        is_matched = step.writes and self.counterpart(at, 0)
        return (
            f"{text} from {self.span(step.loads)}" if step.loads and is_named(step.loads) and not is_matched else text
        )

    def _reads_junk(self, at: int) -> bool:
        step, given = self.steps[at], self.trace.initializers
        places = [one for one in self.flow.unwritten[at] if isinstance(one.object, str) and one.object not in given]
        return self._is_arbitrary and bool(places) and not any(one.value.place for one in step.writes)

    def _declarations(self, steps: list[int]) -> list[Row]:
        """The lines of the variables whose initial bytes these steps load."""
        names = {place.object for at in steps for place in self.flow.unwritten[at]}
        lines = sorted(one.line for name, one in self.trace.initializers.items() if name in names and one.line)
        return [Row(line, self.lines[line - 1]) for line in lines]

    def span(self, span: Span) -> str:
        return spell_place(span.start, self.case)

    def rows(self, marks: dict[int, str], comments: dict[int, str] | None = None) -> tuple[Row, ...]:
        """The marked steps, the nearest of those that they come from, and the way on to the store."""
        flow, end = self.flow, self.end
        ending = [] if end is None else [end]
        is_plumbing = (lambda at: False) if self.trace.fault else flow.is_plumbing
        useful = dict.fromkeys(at for at in self.slice if not is_plumbing(at))
        after = flow.after(min(marks), useful) if marks else []
        before = [at for at in flow.behind(marks or ending) if at in useful]
        branches = [at for at in useful if self.steps[at].is_branch][:1]
        chosen = list(dict.fromkeys([*marks, *ending, *after[:MOST_AFTER], *before, *flow.behind(branches)]))
        shown = sorted([at for at in chosen if at in marks or not is_plumbing(at)][:MOST_ROWS])
        comments = comments or {}
        steps = ((at, self.steps[at]) for at in shown)
        rows = [Row(step.line, step.text, comments.get(at, self.comment(at)), marks.get(at, "")) for at, step in steps]
        return (*self._declarations(shown), *rows)

    def caption(self, meaning: str) -> str:
        thread = f" in {spell_thread(self.trace.thread, self.case.launch)}" if self.case.launch.threads > 1 else ""
        legend = "with each line's value, and in brackets the IR value that it equals"
        return f"The {self.case.target.output} that leads there{thread}, {legend}. {meaning}"
