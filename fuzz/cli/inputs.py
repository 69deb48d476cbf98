"""Finding the failing kernel in a user's file, for the commands that work on one."""

from __future__ import annotations

from pathlib import Path

from oracles.reading import subjects_for
from oracles.subject import judge_subject
from oracles.toolchain import Toolchain
from oracles.verdict import Result
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import Flags


def most_telling(tools: Toolchain, path: Path, flags: Flags) -> tuple[Case, Result]:
    """The first kernel with a finding, or else the one with the worst verdict."""
    judged = []
    try:
        for subject in subjects_for(tools, read_input(path), flags):
            judged.append(judge_subject(tools, subject))
            if judged[-1][1].verdict.is_finding:
                return judged[-1]
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return max(judged, key=lambda pair: pair[1].verdict.exit_code)


def failing_case(tools: Toolchain, path: Path, flags: Flags) -> tuple[Case, Result]:
    case, result = most_telling(tools, path, flags)
    if not result.verdict.is_finding:
        reason = f" ({result.signature})" if result.signature else ""
        raise UserError(f"{path} does not fail on {tools.compiler.name}: the verdict is {result.verdict}{reason}")
    return case, result


def refuse_to_overwrite(source: Path, *targets: Path) -> None:
    for target in targets:
        if target.exists() and source.exists() and target.samefile(source):
            raise UserError(f"{target} is the input, which is never overwritten; choose another -o")
