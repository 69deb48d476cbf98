"""`warpsmith run`."""

from __future__ import annotations

import json
import os
import secrets
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fuzz.campaign.corpus import read_corpus
from fuzz.campaign.crew import Crew, LocalCrew
from fuzz.campaign.plan import DEFAULT_OUT, Plan, Request, read_duration, read_names
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import open_store, stored_seed
from fuzz.campaign.summary import summary_lines
from fuzz.cli import options
from oracles.toolchain import Setup
from oracles.verdict import FINDING
from warpsmith.errors import UserError
from warpsmith.flags import Flags

_DEFAULT_SECONDS = 60
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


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
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help=f"The campaign's folder, to start or resume. Left out, a new one in {DEFAULT_OUT}."),
    ] = None,
    no_known: Annotated[bool, Option("--no-known", help="Ignore the shipped known-bug list.")] = False,
    known: Annotated[list[Path] | None, Option(metavar="FILE", help="A known-bug list of your own. Repeat it.")] = None,
    focus: Annotated[
        list[str] | None, Option(metavar="FAMILY", help="Aim at a family, or at one feature. Repeat it.")
    ] = None,
    corpus: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Mutate this .ll file, or those in this folder. Repeat it.")
    ] = None,
    feedback: Annotated[bool, Option(help="Shift effort toward what gives new PTX forms and findings.")] = True,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Another compiler: report only what is new or fixed.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this dask.distributed scheduler.")
    ] = None,
    require: Annotated[
        list[str] | None, Option(metavar="gpu,ptxas", help="Refuse to run if one of these oracles is missing.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the result as JUnit XML.")] = None,
    as_json: options.Json = False,
) -> None:
    """Fuzz: generate kernels, judge them, and minimize and save each new finding."""
    from fuzz.campaign.display import display  # noqa: PLC0415 (slow to import, and only this command needs it)
    from fuzz.campaign.junit import junit_report  # noqa: PLC0415

    if scheduler and jobs:
        raise UserError("--jobs is for a local run; with --scheduler, each thread of each Dask worker is one job")
    budget = Budget(read_duration(duration) if duration is not None else None if count else _DEFAULT_SECONDS, count)
    request = Request(setup, flags, baseline, not no_known, tuple(known or ()), read_names(focus), read_names(require))
    with junit_report(junit) as results:
        files, skipped = read_corpus(corpus or [], request.target)
        seed = stored_seed(out) if seed is None and out else seed
        with closing(_crew(scheduler, jobs)) as crew:
            plan = Plan.make(request, secrets.randbelow(1 << 31) if seed is None else seed, crew.survey)
            plan.facts.update({"corpus": {"files": len(files), "skipped": skipped}} if corpus else {})
            with open_store(out or _new_folder()) as store:
                campaign = Campaign(plan, store, crew, budget, files, feedback)
                if store.progress.next_index:
                    print(f"resuming {store.out} after {store.tally.cases} cases", file=sys.stderr)
                with _stopping(campaign), display(campaign) as show:
                    campaign.run(show)
        results.update(report := store.report())
        print(json.dumps(report) if as_json else "\n".join(summary_lines(report)))
        if not store.new_findings and not store.tally.tested_enough:
            raise UserError(
                f"only {report['executed']} of {report['cases']} cases were executed, so this run tested almost nothing"
            )
        if not store.new_findings and store.failures:
            raise UserError(f"it ended with failures that are not minimized yet; resume it with --out {store.out}")
    raise typer.Exit(FINDING if store.new_findings else 0)


def _new_folder() -> Path:
    try:
        DEFAULT_OUT.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=DEFAULT_OUT))
    except OSError as error:
        raise UserError(f"cannot make a folder in {DEFAULT_OUT}: {error.strerror}; choose one with --out") from None


def _crew(scheduler: str | None, jobs: int | None) -> Crew:
    from fuzz.campaign.cluster import Cluster  # noqa: PLC0415

    return Cluster(scheduler) if scheduler else LocalCrew(jobs or len(os.sched_getaffinity(0)))


@contextmanager
def _stopping(campaign: Campaign) -> Iterator[None]:
    """Ctrl-C, and the signal that ends a batch job, stop the campaign between two records."""
    before = {number: signal.signal(number, lambda *_: campaign.stop.set()) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
