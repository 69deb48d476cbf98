"""`warpsmith export`."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Annotated

import typer

from fuzz.cli import options
from fuzz.cli.inputs import failing_case, refuse_to_overwrite
from fuzz.options import TOOLS
from fuzz.triage import export as exporting
from fuzz.triage import minimize as minimizing
from fuzz.triage.grouping import summary_of
from fuzz.triage.problem import Problem
from oracles.toolchain import Setup, Toolchain
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import CASE, Flags


@options.taking(setup=TOOLS, flags=CASE, seconds=options.SHRINK_TIME)
def export(
    file: options.File,
    *,
    setup: Setup,
    flags: Flags,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    minimize: Annotated[bool, typer.Option(help="Shrink the case first.")] = True,
    seconds: float,
    as_json: options.Json = False,
) -> None:
    """Write a folder with a lit test, a script and an issue text for a failing case. Nothing is filed."""
    refuse_to_overwrite(file, *(output / name for name in exporting.FILES))
    if output.exists() and not output.is_dir():
        raise UserError(f"-o {output} is not a folder")
    deadline = time.monotonic() + seconds
    with Toolchain(setup) as tools:
        problem = Problem(tools, *failing_case(tools, file, flags), deadline)
        if minimize:
            minimizing.minimize(problem)
        try:
            exporting.export(
                tools, problem.case, problem.result, read_input(file), output, summary_of(problem.case, problem.result)
            )
        except OSError as error:
            raise UserError(f"cannot write into {output}: {error.strerror}") from None
    facts = json.loads((output / "finding.json").read_text())
    print(
        json.dumps(facts | {"folder": str(output)})
        if as_json
        else f"{output}: {facts['verdict']}: {facts['signature']}"
    )
