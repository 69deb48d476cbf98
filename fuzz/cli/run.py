"""`warpsmith run`."""

from __future__ import annotations

import json
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from fuzz.campaign.corpus import read_corpus
from fuzz.campaign.crew import Crew, LocalCrew, cores
from fuzz.campaign.damage import damage_in, recover
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import has_held_a_campaign, new_folder, open_store, stored_seed
from fuzz.campaign.summary import summary_lines
from fuzz.cli import options
from fuzz.cli.campaigns import check_silence, conduct
from fuzz.options import (
    COUNT,
    DEFAULT_OUT,
    DEFAULT_SECONDS,
    KNOWN,
    NO_KNOWN,
    OUT,
    REQUIRE,
    SEED,
    STRICT,
    TIME,
    TOOLS,
    or_drawn,
    read_names,
)
from oracles.toolchain import Setup
from oracles.verdict import FINDING
from warpsmith.errors import UserError
from warpsmith.flags import CODEGEN, Flags

_OUT = replace(OUT, help=f"The campaign's folder, to start or resume. Left out, a new one in {DEFAULT_OUT}.")


@options.taking(
    setup=TOOLS,
    flags=CODEGEN,
    seconds=TIME,
    count=COUNT,
    seed=SEED,
    out=_OUT,
    no_known=NO_KNOWN,
    known=KNOWN,
    strict=STRICT,
    required=REQUIRE,
)
def run(
    *,
    setup: Setup,
    flags: Flags,
    seconds: float | None,
    count: int | None,
    seed: int | None,
    out: Path | None,
    no_known: bool,
    known: tuple[Path, ...],
    strict: bool,
    required: tuple[str, ...],
    jobs: options.Jobs = None,
    focus: Annotated[
        list[str] | None, Option(metavar="FAMILY", help="Aim at a family, or at one feature. Repeat it.")
    ] = None,
    corpus: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Mutate this .ll file, or those in this folder. Repeat it.")
    ] = None,
    feedback: Annotated[bool, Option(help="Shift effort toward what gives new instruction forms and findings.")] = True,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Another compiler: report only what is new or fixed.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the workers of this dask.distributed scheduler.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Also write the result as JUnit XML.")] = None,
    as_json: options.Json = False,
) -> None:
    """Fuzz: generate kernels, judge them, and minimize and save each new finding."""
    from fuzz.campaign.junit import junit_report  # noqa: PLC0415 (slow to import, and only this command needs it)

    if scheduler and jobs:
        raise UserError("--jobs is for a local run; with --scheduler, each thread of each Dask worker is one job")
    budget = Budget(seconds, count) if seconds or count else Budget(DEFAULT_SECONDS, None)
    request = Request(setup, flags, baseline, not no_known, known, read_names(focus or ()), required)
    with junit_report(junit, strict) as results:
        files, skipped = read_corpus(corpus or [], request.target)
        is_resumed = out is not None and has_held_a_campaign(out)
        seed = stored_seed(out) if seed is None and out else seed
        with closing(_crew(scheduler, jobs)) as crew:
            plan = Plan.make(request, or_drawn(seed), crew.survey)
            plan.facts.update({"corpus": {"files": len(files), "skipped": skipped}} if corpus else {})
            with open_store(out or new_folder(DEFAULT_OUT)) as store:
                campaign = Campaign(plan, store, crew, budget, files, feedback)
                for message in recover(store) if is_resumed else ():
                    print(f"warpsmith: {message}", file=sys.stderr)
                if store.progress.next_index:
                    print(f"resuming {store.out} after {store.tally.cases} cases", file=sys.stderr)
                conduct(campaign)
        results.update(report := store.report() | {"damage": damage_in(store)})
        print(json.dumps(report) if as_json else "\n".join(summary_lines(report)))
        has_failed = bool(store.new_findings) or (strict and store.has_probable_hits)
        if not has_failed:
            check_silence(store, f"resume it with --out {store.out}")
    raise typer.Exit(FINDING if has_failed else 0)


def _crew(scheduler: str | None, jobs: int | None) -> Crew:
    from fuzz.campaign.cluster import Cluster  # noqa: PLC0415

    return Cluster(scheduler) if scheduler else LocalCrew(jobs or cores())
