"""`warpsmith run`."""

from __future__ import annotations

import json
import math
import os
import secrets
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fuzz.campaign.plan import DEFAULT_OUT, Plan, read_duration
from fuzz.campaign.runner import run_plan
from fuzz.campaign.summary import summary_lines
from fuzz.campaign.tally import Tally
from fuzz.cli import options
from oracles.toolchain import Setup
from oracles.verdict import FINDING
from warpsmith.errors import UserError
from warpsmith.flags import Flags

_DEFAULT_SECONDS = 60
_PLAIN_LINE_SECONDS = 10


@options.for_generating
def run(
    *,
    setup: Setup,
    flags: Flags,
    duration: Annotated[
        str | None, Option("--time", metavar="90s|10m|8h", help="How long to fuzz. The default is 1m.")
    ] = None,
    count: Annotated[int | None, Option(min=1, metavar="N", help="How many distinct kernels to judge.")] = None,
    jobs: Annotated[
        int | None, Option(min=1, max=1024, metavar="N", help="Worker processes. The default is one per core.")
    ] = None,
    seed: options.Seed = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where findings are saved.")] = DEFAULT_OUT,
    no_known: Annotated[bool, Option("--no-known", help="Ignore the shipped known-bug list.")] = False,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Another compiler: report only what is new or fixed.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Fuzz: generate kernels, judge them, and minimize and save each new finding."""
    seconds = read_duration(duration) if duration is not None else math.inf if count else _DEFAULT_SECONDS
    seed = secrets.randbelow(1 << 31) if seed is None else seed
    tally, started = Tally(), time.monotonic()
    with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
        plan = Plan.make(
            replace(setup, folder=Path(folder)),
            flags,
            seed,
            out,
            not no_known,
            baseline,
        )
        with suppress(KeyboardInterrupt), _progress(tally, seconds, count) as show:
            run_plan(plan, tally, jobs or len(os.sched_getaffinity(0)), seconds, count, show)
    report = plan.tools | {"seed": seed, "seconds": round(time.monotonic() - started, 1)} | tally.as_json()
    print(json.dumps(report) if as_json else "\n".join(summary_lines(report)))
    if tally.new_bugs:
        raise typer.Exit(FINDING)
    if not tally.tested_enough:
        raise UserError(
            f"only {tally.executed} of {tally.cases} cases were executed, so this run tested almost nothing"
        )


@contextmanager
def _progress(tally: Tally, seconds: float, count: int | None) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and a line now and then elsewhere. Both go to standard error."""
    from rich.console import Console  # noqa: PLC0415 (slow to import, and only this command needs it)
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn  # noqa: PLC0415

    console, started = Console(stderr=True), time.monotonic()
    columns = BarColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
    task, announced, last_line = bar.add_task("starting", total=1), 0, started

    def show() -> None:
        nonlocal announced, last_line
        now, new = time.monotonic(), tally.new_bugs
        rate = tally.cases / (now - started)
        status = f"{tally.cases} cases ({rate:.0f}/s), {tally.executed} executed, {len(new)} new findings"
        bar.update(
            task, description=status, completed=max((now - started) / seconds, tally.cases / (count or math.inf))
        )
        for bug in new[announced:]:
            console.print(f"{bug.verdict}: {bug.summary}", markup=False, highlight=False, emoji=False, soft_wrap=True)
        announced = len(new)
        if not console.is_terminal and now > last_line + _PLAIN_LINE_SECONDS:
            print(f"{now - started:.0f}s: {status}", file=sys.stderr, flush=True)
            last_line = now

    with bar:
        yield show
