"""Shows a case's arguments and buffers as a user would write them: by name, and as numbers of their types."""

from __future__ import annotations

import numpy as np

from oracles.arguments import elements_of
from oracles.buffers import Buffer, Buffers
from oracles.values import read_typed
from oracles.verdict import Result
from warpsmith.arguments import names_of, spell_arguments
from warpsmith.case import Case
from warpsmith.ir.layout import Layout
from warpsmith.ir.model import Parameter
from warpsmith.ir.types import FloatType, IntType, Type
from warpsmith.source import Subject
from warpsmith.typed import spell_number, spell_typed

_MOST_WRONG = 4  # In one buffer.


def _parameters(subject: Subject, case: Case) -> tuple[Parameter, ...]:
    """The function's own, and the buffers that the search has linked to them."""
    return subject.parameters + case.parameters[len(subject.parameters) :]


def replay_flags(subject: Subject, case: Case, release: int) -> list[str]:
    """With these, `check` runs this one function on these inputs alone."""
    layout, elements = case.target.layout(release), elements_of(case, release)
    words = [f"--kernel={subject.name}", *case.launch.words]
    for text in spell_arguments(_parameters(subject, case), case.arguments, layout, elements):
        words += ["--arg", text]
    return words + [word for link in case.links for word in ("--link", str(link))]


def _has_whole_bytes(element: Type | None, layout: Layout) -> bool:
    return isinstance(element, IntType | FloatType) and element.bits == 8 * layout.size(element)


def _number(buffer: Buffer, index: int, element: Type, layout: Layout) -> str:
    (value,) = read_typed(buffer, index * layout.size(element), element, layout).scalars
    if value.spread:
        return f"{spell_number(value.bits, element)}..{spell_number(value.bits ^ value.spread, element)}"
    return "?" if value.unknown else spell_number(value.bits, element)


def typed_buffers(subject: Subject, case: Case, buffers: Buffers, release: int) -> dict[int, tuple[str, str]]:
    """By argument, the name and the numbers of each buffer that holds one type."""
    layout, elements, found = case.target.layout(release), elements_of(case, release), {}
    for at, (name, buffer) in enumerate(zip(names_of(_parameters(subject, case)), buffers, strict=False)):
        if buffer and (element := elements(at)) and _has_whole_bytes(element, layout):
            count = len(buffer.data) // layout.size(element)
            found[at] = name, spell_typed((_number(buffer, n, element, layout) for n in range(count)), element)
    return found


def wrong_values(subject: Subject, case: Case, result: Result, release: int) -> list[str]:
    """The first few elements that differ in each buffer."""
    if not result.verdict.is_finding:
        return []
    layout, elements, lines = case.target.layout(release), elements_of(case, release), []
    sides = zip(names_of(_parameters(subject, case)), result.expected, result.actual, strict=False)
    for at, (name, expected, actual) in enumerate(sides):
        if not expected or not actual or not (element := elements(at)) or not _has_whole_bytes(element, layout):
            continue
        size = layout.size(element)
        wrong = np.unique(np.flatnonzero(expected.differs_from(actual)) // size)
        for index in wrong[wrong < len(expected.data) // size][:_MOST_WRONG].tolist():
            wanted, got = (_number(side, index, element, layout) for side in (expected, actual))
            place = f"argument {name}, element {index}" if name.isdigit() else f"{name}[{index}]"
            lines.append(f"{place}: expected {wanted}, actual {got}")
    return lines
