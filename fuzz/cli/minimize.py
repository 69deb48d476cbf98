"""`warpsmith minimize`."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fuzz.campaign.plan import read_duration
from fuzz.cli import options
from fuzz.cli.inputs import failing_case, refuse_to_overwrite
from fuzz.triage import minimize as minimizing
from fuzz.triage.problem import Problem
from oracles.toolchain import Setup, Toolchain
from warpsmith.case import Case, write_whole
from warpsmith.errors import UserError
from warpsmith.flags import Flags


@options.for_files
def minimize(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False)],
    *,
    setup: Setup,
    codegen: Flags,
    launch: Flags,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="Always holds the smallest case so far.")
    ],
    duration: options.ShrinkTime = "10m",
    as_json: options.Json = False,
) -> None:
    """Shrink a failing case. It stays the same failure and, if it was defined, defined."""
    flags = launch.over(codegen)
    refuse_to_overwrite(file, output)
    deadline = time.monotonic() + read_duration(duration)
    with Toolchain(setup) as tools:
        case, result = failing_case(tools, file, flags)

        def save(best: Case) -> None:
            try:
                write_whole(output, best.text(tools.release))
            except OSError as error:
                raise UserError(f"cannot write {output}: {error.strerror}") from None

        save(case)
        problem = Problem(tools, case, result, deadline, on_progress=save)
        with suppress(KeyboardInterrupt):
            minimizing.minimize(problem)
        save(problem.case)
    facts = {
        "file": str(output),
        "verdict": result.verdict,
        "signature": result.signature,
        "defined": problem.is_defined,
    }
    text = f"{output}: {problem.case.size} instructions, from {case.size}; {result.verdict}: {result.signature}"
    print(json.dumps(facts | {"before": case.size, "after": problem.case.size}) if as_json else text)
