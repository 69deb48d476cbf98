"""`python -m fuzz.census`."""

from __future__ import annotations

import resource
import sys
from pathlib import Path
from typing import Annotated

import typer

from fuzz.census.causes import causes_of
from fuzz.census.measure import measure
from fuzz.census.page import render
from fuzz.census.records import REPORTS, Census, Reports
from fuzz.triage.known import CENSUS, SHIPPED, read_lists, shipped_lists
from oracles.toolchain import Setup
from oracles.verdict import BAD_USAGE
from warpsmith.errors import UserError
from warpsmith.files import write_whole

PAGE = SHIPPED.parents[2] / "docs" / "bugs.md"


def census(
    compiler: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Repeat it. The default is those already measured.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Forget those compilers' answers first.")] = False,
    render_only: Annotated[bool, typer.Option("--render-only", help="Run no compiler.")] = False,
    page: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.", show_default="docs/bugs.md")] = PAGE,
) -> None:
    """Judge the shipped repros that are new or have changed, and write the page of bugs."""
    bugs, measured, reports = read_lists(shipped_lists()), Census.read(CENSUS), Reports.read(REPORTS)
    if not render_only:
        names = compiler or list(measured.builds) or [Setup.compiler]
        for entry in measured.entries.values() if again else ():
            entry.outcomes = {name: outcome for name, outcome in entry.outcomes.items() if name not in names}
        for bug in measure(measured, bugs, names):
            print(f"measured {bug.name}", flush=True)
            measured.write(CENSUS)
        measured.write(CENSUS)
    write_whole(page, render(bugs, measured, reports, page.absolute().parent))
    causes = causes_of(bugs, measured, reports)
    if unsearched := [cause.main.bug.name for cause in causes if not cause.lookup]:
        print(f"not searched for upstream: {', '.join(unsearched)}")
    if unjudged := [cause.main.bug.name for cause in causes if not cause.main.origin]:
        print(f"no origin in {REPORTS.name}: {', '.join(unjudged)}")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        typer.run(census)
    except UserError as error:
        print(f"census: {error}", file=sys.stderr)
        sys.exit(BAD_USAGE)
