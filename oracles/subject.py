"""Judges a function from a user's file, whose IR is not yet verified and whose arguments may be missing."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from oracles.arguments import check_arguments, with_made_up_arguments
from oracles.buffers import Buffers
from oracles.judge import build_all, run_built
from oracles.reference import Stop, interpret
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.ir.layout import Unsized
from warpsmith.ir.model import launch_bound
from warpsmith.source import Subject


def with_given_arguments(subject: Subject, release: int) -> Case | None:
    """The case with the arguments from its flags, or None if it has none."""
    case, parameters, arguments = subject.case, subject.parameters, subject.flags.arguments
    if arguments is None:
        return None
    layout = case.target.layout(release)
    try:
        result = case.module.function(subject.name).result
        if subject.is_wrapped and len(arguments) == len(parameters) - 1 == len(
            case.module.function(subject.name).parameters
        ):
            arguments += (bytes(min(layout.size(result), 1 << 16)),)  # The buffer for the result may be left out.
        return replace(case, arguments=check_arguments(parameters, arguments, layout))
    except Unsized:
        return None
    except UserError as error:
        raise UserError(f"@{subject.name}: {error}") from None


def with_any_arguments(subject: Subject, release: int) -> Case:
    """Only for verified IR: making up arguments runs the reference."""
    free_launch = subject.flags.block is None and not launch_bound(subject.case.entry, "reqntid")
    free_launch &= subject.case.launch.grid <= 128
    given = with_given_arguments(subject, release)
    return given or with_made_up_arguments(subject.case, subject.parameters, release, free_launch)


def judge_subject(tools: Toolchain, subject: Subject) -> tuple[Case, Result]:
    with_given_arguments(subject, tools.release)  # Bad arguments are refused before anything is compiled.
    (result,) = build_all(tools, [subject.case])
    case = with_any_arguments(subject, tools.release)
    if result.verdict is Verdict.OK:
        result = run_built(tools, case, result)
    else:
        with suppress(Stop):
            result = replace(result, expected=interpret(case, tools.release).buffers)
    return case, result


def as_given(subject: Subject, buffers: Buffers) -> Buffers:
    """One entry per argument, and none for a value that only a wrapper keeps in a buffer."""
    pairs = zip(subject.parameters, buffers or (None,) * len(subject.parameters), strict=True)
    return tuple(buffer if parameter.is_buffer else None for parameter, buffer in pairs)
