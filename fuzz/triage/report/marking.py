"""Marks the line of a trace where the compiled code parts from the IR, and says what shows that."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from fuzz.triage.report.annotation import MOST_AFTER, MOST_ROWS, AnnotatedTrace, holds
from fuzz.triage.report.culprit import Culprit
from fuzz.triage.report.excerpt import Excerpt, Row
from fuzz.triage.report.markdown import code
from fuzz.triage.report.slicing import is_named
from fuzz.triage.report.spelling import spell_place, spell_scalar
from oracles.tracing import Patch, Question, Register, Trace
from oracles.values import Scalar, Span, paths_in
from warpsmith.ir.literals import spell_name
from warpsmith.ir.types import integer, width

Tracer = Callable[[Question], Trace | None]
_MOST_PATCHES, _MOST_PATCHED_STEPS = 24, 20_000  # Each patch takes another traced run.


class _Suspect(NamedTuple):
    """A register that has, in some of its bits, what a wrong IR value has."""

    patch: Patch  # Gives it the right bits.
    name: str
    expected: Scalar
    actual: Scalar
    is_whole: bool  # The register has all of that scalar, and nothing else.


class Marker:
    def __init__(self, run: AnnotatedTrace, tracer: Tracer, culprit: Culprit) -> None:
        self._run, self._tracer, self._culprit = run, tracer, culprit
        self._seen, self._steps, self._flow = run.seen, run.steps, run.flow

    def excerpt(self) -> Excerpt | None:
        if self._run.trace.fault:
            return self._of_fault()
        tries = min(_MOST_PATCHES, _MOST_PATCHED_STEPS // (len(self._steps) + 1))
        if suspect := next((one for one in islice(self._suspects(), tries) if self._cures(one.patch)), None):
            return self._of_suspect(suspect)
        if (branch := next((at for at, flip in islice(self._flips(), tries) if self._cures(flip)), None)) is not None:
            meaning = "With the opposite condition at the marked branch, the first wrong byte comes out right."
            return Excerpt(self._run.caption(meaning), self._run.rows({branch: "the other way gives the IR's result"}))
        return self._of_missing_store() if self._run.end is None else self._of_store()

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
            for at in sorted(self._run.slice):
                step = self._steps[at]
                is_argument = any(isinstance(place.object, int) for place in self._flow.unwritten[at])
                if is_argument and not self._culprit.is_input and not self._run.strays(at):
                    continue  # It reads an input where the IR does.
                for index, register in enumerate(step.writes):
                    found = [] if register.value.place else list(_fields(at, register, name, expected, actual))
                    twin = self._run.counterpart(at, index) if found else None
                    if not twin or twin.name.partition("[")[0] == name.partition("[")[0]:
                        yield from found

    def _flips(self) -> Iterator[tuple[int, Patch]]:
        """Each branch on one bit, the last first, with the patch that inverts that bit."""
        for at in self._run.slice:
            for one in self._steps[at].reads if self._steps[at].is_branch else ():
                writers = self._flow.sources(at, [one]) if width(one.value.type) == 1 else []
                yield from ((at, Patch(writer, one.name, one.value.bits ^ 1)) for writer in writers)

    def _cures(self, patch: Patch) -> bool:
        place = self._seen.place
        assert place
        assert isinstance(place.object, int)
        again = self._tracer(Question(place, self._run.trace.thread, patch))
        expected, actual = (
            self._seen.expectation.buffers[place.object],
            again and again.buffers and again.buffers[place.object],
        )
        return bool(expected and actual and not expected.differs_from(actual)[place.offset])

    def _of_fault(self) -> Excerpt | None:
        if self._run.end is None or self._run.end < 0:
            return None
        step = self._steps[self._run.end]
        span = step.loads or step.stores
        where = f", of {span.size} bytes at {self._run.span(span)}" if span and is_named(span) else ""
        rows = self._run.rows({self._run.end: f"faults: {self._run.trace.fault}{where}"}, {self._run.end: ""})
        return Excerpt(
            self._run.caption("The marked line is where it stops."),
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
        mark += (
            f"; it reads {self._run.span(stray)}, which the IR never does" if (stray := self._run.strays(at)) else ""
        )
        meaning = f"The marked line is the first seen to hold the wrong {code(suspect.name)}: with the right value put"
        meaning += f" in {code(register)} there, the first wrong byte comes out right."
        return Excerpt(
            self._run.caption(meaning),
            self._run.rows({at: mark}, {at: actual} if is_alone and not self._steps[at].loads else {}),
        )

    def _stored(self, span: Span) -> str:
        """What is wrong with the last store. It may write only a piece of what the IR stores at once."""
        wrong, place = self._seen.differences[0], self._seen.place
        assert place
        assert isinstance(place.object, int)
        if not wrong.is_stored:
            return f"changes {spell_place(wrong.place, self._run.case)}, which the IR leaves alone"
        index = next(iter(wrong.actual.differences(wrong.expected)), 0)
        if 8 * span.size < width(wrong.actual.scalars[index].type):
            buffers = self._seen.expectation.buffers[place.object], self._seen.result.actual[place.object]
            expected, actual = (one.hex()[2 * place.offset :][:2] for one in buffers if one)
            return f"leaves the byte {actual} at {spell_place(place, self._run.case)}, where the IR stores {expected}"
        expected, actual = (spell_scalar(one.scalars[index], is_brief=True) for one in (wrong.expected, wrong.actual))
        path = paths_in(wrong.actual.type)[index]
        element = f" in element {path}" if path else ""
        return f"leaves {actual}{element}, where the IR stores {expected}"

    def _of_store(self) -> Excerpt:
        assert self._run.end is not None
        span = self._steps[self._run.end].stores
        assert span
        mark = self._stored(span)
        strays = {
            at: f"reads {self._run.span(one)}, which the IR never does"
            for at in self._run.slice
            if (one := self._run.strays(at))
        }
        meaning = "The marked store writes the wrong bytes. No earlier line was shown to be the first that is wrong."
        return Excerpt(
            self._run.caption(meaning), self._run.rows(dict(islice(strays.items(), 1)) | {self._run.end: mark})
        )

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
            [at for at in self._flow.behind(near[::-1][:MOST_AFTER]) if not self._flow.is_plumbing(at)][:MOST_ROWS]
        )
        rows = [Row(self._steps[at].line, self._steps[at].text, self._run.comment(at)) for at in shown]
        meaning = f"Nothing that runs stores to {code(spell_place(place, self._run.case))}, where the IR does."
        caption = (
            f"{meaning} These are the last branches and stores to that buffer in the {self._run.case.target.output}."
        )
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
    elif holds(register.value, actual):
        yield _Suspect(Patch(at, register.name, bits >> size << size | expected.bits), name, expected, actual, True)
    elif size > 1:
        for start in range(0, room - size + 1, size):
            if bits >> start & (1 << size) - 1 == actual.bits:
                patch = Patch(at, register.name, bits ^ (actual.bits ^ expected.bits) << start)
                yield _Suspect(patch, name, expected, actual, False)
