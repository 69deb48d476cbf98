"""`warpsmith minimize`."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fuzz.cli import options
from fuzz.cli.inputs import failing_case, refuse_to_overwrite
from fuzz.options import TOOLS
from fuzz.triage import minimize as minimizing
from fuzz.triage.problem import Problem
from oracles.toolchain import Setup, Toolchain
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import is_stream, write_whole
from warpsmith.flags import CASE, Flags


@options.taking(setup=TOOLS, flags=CASE, seconds=options.SHRINK_TIME)
def minimize(
    file: options.File,
    *,
    setup: Setup,
    flags: Flags,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="Always holds the smallest case so far.")
    ],
    seconds: float,
    as_json: options.Json = False,
) -> None:
    """Shrink a failing case. It stays the same failure and, if it was defined, defined."""
    refuse_to_overwrite(file, output)
    deadline = time.monotonic() + seconds
    with Toolchain(setup) as tools:
        case, result = failing_case(tools, file, flags)

        def save(best: Case) -> None:
            try:
                write_whole(output, best.text(tools.release))
            except OSError as error:
                raise UserError(f"cannot write {output}: {error.strerror}") from None

        save_progress = (lambda best: None) if is_stream(output) else save  # A pipe gets only the last.
        save_progress(case)
        problem = Problem(tools, case, result, deadline, on_progress=save_progress)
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
