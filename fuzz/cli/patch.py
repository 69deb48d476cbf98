"""`warpsmith patch`."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from fuzz.campaign.crew import LocalCrew, cores
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import new_folder, open_store
from fuzz.campaign.summary import comparison_lines
from fuzz.cli import options
from fuzz.cli.campaigns import check_silence, conduct
from fuzz.options import COUNT, DEFAULT_OUT, OUT, SEED, TIME, TOOLS, or_drawn
from fuzz.patches.building import Sides, build_sides
from fuzz.patches.diffs import Diff, uncommitted
from fuzz.patches.reach import Reached, State, aim_at
from oracles.toolchain import Setup
from oracles.verdict import FINDING
from warpsmith.backends.targets import DEFAULT_TARGET, Target, target_named
from warpsmith.builds.sources import Tree
from warpsmith.errors import UserError
from warpsmith.files import read_input
from warpsmith.flags import CODEGEN, Flags

_SECONDS = 180.0
_TIME = replace(TIME, help="How long to fuzz, after the builds. The default is 3m.")
_OUT = replace(OUT, help=f"The campaign's folder. Left out, a new one in {DEFAULT_OUT}.")
_HEADINGS = {State.UNREACHED: "no compared kernel reached", State.UNKNOWN: "not known to be reached"}


@options.taking(setup=TOOLS, flags=CODEGEN, seconds=_TIME, count=COUNT, seed=SEED, out=_OUT)
def patch(
    path: Annotated[
        Path | None,
        Argument(metavar="[DIFF]", readable=False, help="Or -. Left out, the uncommitted changes of --source."),
    ] = None,
    *,
    source: options.Source = None,
    release: options.Release = None,
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="Your build without the patch. Then --compiler is the one with it.")
    ] = None,
    setup: Setup,
    flags: Flags,
    seconds: float | None,
    count: int | None,
    seed: int | None,
    out: Path | None,
    keep_going: Annotated[bool, Option("--keep-going", help="Do not stop at the first finding.")] = False,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Test a patch to LLVM: build it, aim at its lines, and report what only the patched compiler gets wrong."""
    if (setup.compiler == Setup.compiler) != (baseline is None):
        raise UserError("--compiler and --baseline go together: your builds with the patch and without it")
    diff, target = _read(path, source, flags)
    if baseline:
        sides = Sides(baseline, setup.compiler, diff)
    elif diff:
        sides = build_sides(diff, target, source, release, jobs or cores())
    else:
        raise UserError("name a diff, or a checkout with uncommitted changes as --source")
    setup, lines = replace(setup, compiler=sides.compiler), sides.diff.lines if sides.diff else {}
    aim = aim_at(lines, sides.compiler)
    request = Request(setup, replace(flags, target=target.name), sides.baseline, use_shipped=False, aim=aim)
    plan = Plan.make(request, or_drawn(seed))
    if len(set(plan.identities)) == 1 and not setup.llc_args:
        raise UserError(f"{sides.compiler} and {sides.baseline} are the same build; rebuild one of them")
    budget = Budget(seconds, count) if seconds or count else Budget(_SECONDS, None)
    with closing(LocalCrew(jobs or cores())) as crew, open_store(out or new_folder(DEFAULT_OUT)) as store:
        conduct(Campaign(plan, store, crew, budget), lambda: bool(store.new_findings) and not keep_going)
    reached = Reached.measure(lines, store.corpus.seeds, setup, target) if lines else Reached()
    report = store.report() | {"changed_lines": {state: reached.in_state(state) for state in State}}
    print(json.dumps(report) if as_json else "\n".join(comparison_lines(report, _reach_lines(reached))))
    if store.new_findings:
        raise typer.Exit(FINDING)
    check_silence(store, f"run the same command with --out {store.out}")


def _read(path: Path | None, source: Path | None, flags: Flags) -> tuple[Diff | None, Target]:
    named = target_named(flags.target) if flags.target else None
    changes = uncommitted(Tree.at(source)) if source and not path else None
    try:
        if path or changes:
            diff = Diff.read(read_input(path) if path else changes or "")
            target = named or diff.target()
            return diff.for_target(target), target
    except UserError as error:
        raise UserError(f"{path or 'the patch'}: {error}") from None
    return None, named or DEFAULT_TARGET


def _reach_lines(reached: Reached) -> list[str]:
    if not reached.lines:
        return ["changed lines: none with code, or no diff was given"]
    if reached.lack:
        return [f"changed lines: not counted, since {reached.lack}"]
    count = sum(state is State.REACHED for *_, state in reached.lines)
    lines = [f"changed lines: {count} of {len(reached.lines)} reached by compared kernels"]
    return lines + [f"  {heading}: {span}" for state, heading in _HEADINGS.items() for span in reached.in_state(state)]
