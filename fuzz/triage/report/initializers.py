"""Finds a variable that starts with other bytes in the output than in the IR, among those that matter."""

from __future__ import annotations

import re
from typing import NamedTuple

from fuzz.triage.report.annotation import AnnotatedTrace
from fuzz.triage.report.excerpt import Excerpt, Row
from fuzz.triage.report.spelling import spell_place, spell_scalar
from oracles.values import Object, Place
from warpsmith.ir.model import Variable
from warpsmith.ir.types import width

_MOST_BYTES = 8


class WrongInitializer(NamedTuple):
    variable: Variable
    line: int
    offset: int
    expected: str  # Bytes in hex, or an address.
    actual: str


def _letters(name: Object) -> str:
    """A backend respells what its language cannot have in a name."""
    return re.sub(r"[\W_]", "", str(name))


def wrong_initializer(run: AnnotatedTrace) -> WrongInitializer | None:
    """A variable that the wrong value is loaded from, at bytes that start out otherwise than in the IR."""
    variables = {_letters(one.name): one for one in run.case.module.variables}
    for at in run.slice:
        for name, offset in run.flow.unwritten[at]:
            theirs = run.trace.initializers.get(name) if isinstance(name, str) else None
            if not theirs or not theirs.line or not (variable := variables.get(_letters(name))):
                continue
            ours, span = run.seen.recording.initial[f"@{variable.name}"], run.steps[at].loads
            if not span or not 0 <= offset < len(ours.data) or span.offset < 0:
                continue
            if offset >= len(theirs.data) or (theirs.data[offset] ^ ours.data[offset]) & ~ours.unknown[offset]:
                first = max(span.offset, offset - _MOST_BYTES + 1)
                part = slice(first, min(span.offset + span.size, first + _MOST_BYTES))
                expected, actual = ours.data[part].tobytes().hex(" "), theirs.data[part].hex(" ") or "nothing"
                return WrongInitializer(variable, theirs.line, first, expected, actual)
            if addresses := _wrong_address(run, at, Place(f"@{variable.name}", span.offset)):
                return WrongInitializer(variable, theirs.line, span.offset, *addresses)
    return None


def _wrong_address(run: AnnotatedTrace, at: int, place: Place) -> tuple[str, str] | None:
    """The bytes of an address are open, so it is compared by where it points: elsewhere, or nowhere at all."""
    results = (one.result for one in run.seen.events if one.loads and one.loads.start == place)
    ours = next((one.scalars[0].place for one in results if one), None)
    loaded = run.steps[at].writes[0].value
    if not ours or run.seen.store_to(place) or width(loaded.type) < 32 or (loaded.bits and not loaded.place):
        return None
    if (theirs := loaded.place) and theirs.offset == ours.offset and _letters(theirs.object) == _letters(ours.object):
        return None
    return spell_place(ours, run.case), spell_scalar(loaded, run.case)


def mark_initializer(run: AnnotatedTrace, wrong: WrongInitializer) -> Excerpt:
    mark = f"at byte {wrong.offset} it has {wrong.actual}, where the IR has {wrong.expected}"
    row = Row(wrong.line, run.lines[wrong.line - 1], mark=mark)
    rows = (row, *(one for one in run.rows({}) if one.line != wrong.line))
    return Excerpt(run.caption("The marked variable starts with other bytes than the IR's."), rows)
