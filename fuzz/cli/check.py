"""`warpsmith check`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from fuzz.cli import options
from fuzz.triage.explain import evidence
from oracles.buffers import as_hex
from oracles.subject import as_given, judge_subject
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import BAD_USAGE, Verdict, worst
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import Flags, spell_argument
from warpsmith.source import Subject, subjects_in


@options.for_files
def check(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Files, or - for standard input.", readable=False)
    ],
    *,
    setup: Setup,
    flags: Flags,
    as_json: options.Json = False,
) -> None:
    """Judge every kernel in each .ll file."""
    codes = []
    with Toolchain(setup) as tools:
        for path in files:
            try:
                subjects = subjects_in(read_input(path), flags)
                tools.resolve(subjects[0].case.codegen)
            except UserError as error:
                codes.append(_refuse(path, error))
                continue
            codes += [_check_subject(tools, path, subject, as_json) for subject in subjects]
    raise typer.Exit(worst(codes))


def _refuse(path: Path, error: UserError) -> int:
    print(f"warpsmith: {path}: {error}", file=sys.stderr)
    return BAD_USAGE


def _check_subject(tools: Toolchain, path: Path, subject: Subject, as_json: bool) -> int:
    try:
        case, result = judge_subject(tools, subject)
    except UserError as error:
        return _refuse(path, error)
    if as_json:
        line = {"file": str(path), "kernel": subject.name, "verdict": result.verdict, "signature": result.signature}
        buffers = {
            "expected": as_hex(as_given(subject, result.expected)),
            "actual": as_hex(as_given(subject, result.actual)),
        }
        launch = {
            "grid": case.launch.grid,
            "block": case.launch.block,
            "arguments": list(map(spell_argument, case.arguments)),
        }
        print(
            json.dumps(
                line
                | buffers
                | launch
                | tools.describe(case.target)
                | {"ran_on": result.executor or None, "oracles": result.oracles, "detail": result.detail}
            ),
            flush=True,
        )
    else:
        ran = f" ({', '.join(result.oracles)})" if result.oracles else ""
        reason = f": {result.signature}" if result.signature else ""
        print(
            f"{path}: @{subject.name}: {result.verdict}{ran}{reason}",
            flush=True,
        )
        for text in evidence(result, subject.parameters) if result.verdict is not Verdict.OK else ():
            print(f"    {text}")
    return result.verdict.exit_code
