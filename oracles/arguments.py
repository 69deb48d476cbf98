"""Checks the arguments that a user gives for a function."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from oracles.inputs.usage import Usage
from warpsmith.arguments import Elements, given_arguments, value_type
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.ir.layout import Layout, Unsized
from warpsmith.ir.types import VOID
from warpsmith.links import link_problem
from warpsmith.source import Subject

_MOST_RESULT_BYTES = 1 << 16


def elements_of(case: Case, release: int) -> Elements:
    """The type that the kernel reads or writes each argument's buffer as. It looks only when it is asked."""
    usage = cache(lambda: Usage(case, case.target.layout(release)))
    return lambda at: usage().element_of(at, case.links)


def given_by_number(subject: Subject, release: int) -> dict[int, bytes]:
    """The arguments that its flags give, with values padded to their allocation size. Raises UserError."""
    if not subject.flags.has_arguments and not subject.case.links:
        return {}
    layout = subject.case.target.layout(release)
    try:
        if subject.flags.arguments is not None:
            given = _listed(subject, subject.flags.arguments, layout)
        else:
            named = given_arguments(subject.flags, subject.parameters, layout, elements_of(subject.case, release))
            given = {at: data for at, data in enumerate(named) if data is not None}
        _check_links(subject, given, layout)
    except Unsized:
        return {}  # The reference says what it lacks.
    except UserError as error:
        raise UserError(f"@{subject.name}: {error}") from None
    return given


def _listed(subject: Subject, arguments: tuple[bytes, ...], layout: Layout) -> dict[int, bytes]:
    """A plain list must be complete, but for the buffers that a wrapper adds. The one for the result is then zeros."""
    function, parameters = subject.case.module.function(subject.name), subject.parameters
    least = len(function.parameters) if subject.is_wrapped and not subject.case.links else len(parameters)
    if not least <= len(arguments) <= len(parameters):
        raise UserError(f"it takes {len(parameters)} arguments, but --arg gives {len(arguments)}")
    if subject.is_wrapped and len(arguments) == len(function.parameters) and function.result != VOID:
        arguments += (bytes(min(layout.size(function.result), _MOST_RESULT_BYTES)),)
    padded = {}
    for at, (parameter, data) in enumerate(zip(parameters, arguments, strict=False)):
        type_ = value_type(parameter)
        if type_ and not layout.store_size(type_) <= len(data) <= layout.size(type_):
            size = layout.store_size(type_)
            takes = "1 byte" if size == 1 else f"{size} bytes"
            raise UserError(f"argument {at + 1} is {type_}, which takes {takes}, but --arg gives {len(data)}")
        padded[at] = data.ljust(layout.size(type_), b"\0") if type_ else data
    return padded


def _check_links(subject: Subject, given: Mapping[int, bytes], layout: Layout) -> None:
    links, parameters = subject.case.links, subject.parameters
    if link := next((one for one in links if one.argument < len(parameters) and one.argument not in given), None):
        raise UserError(f"--link {link} needs an --arg for argument {link.argument}, which holds the address")
    if problem := link_problem(links, parameters, [len(given.get(at, b"")) for at in range(len(parameters))], layout):
        raise UserError(problem)
