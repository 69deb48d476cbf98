"""Counts the kernels that fail to compile or validate with a symptom that no shipped entry has.

Nothing is run or minimized, so this gets through about ten times the kernels of a campaign. It shows how complete the
lists are, and finds what to add to them.
"""

from __future__ import annotations

import itertools
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from fuzz.campaign.plan import Plan, Request
from fuzz.queries.elements import Index
from fuzz.triage.bugs import Bug
from fuzz.triage.problem import HANG_SECONDS
from fuzz.triage.symptoms import SymptomClass
from generators.build import draft
from generators.features import families
from generators.recipe import MIXED, seeded_recipe
from oracles.judge import build_all
from oracles.toolchain import Setup
from oracles.verdict import Result
from warpsmith.files import write_whole
from warpsmith.flags import Flags


def might_be(bug: Bug, index: Index, result: Result) -> bool:
    is_telling = not SymptomClass.of(result).is_vague and not bug.symptoms.are_erratic
    return bug.explains(result) and (is_telling or bool(bug.matching(index)))


def main(
    target: str,
    out: Annotated[Path, typer.Argument(help="The folder for the first kernel with each symptom.")],
    seed: int = 1,
    seconds: float = 300,
) -> None:
    plan = Plan.make(Request(Setup().emulated(), Flags(target=target)), seed)
    triage, seen, names = plan.triage(), Counter[str](), [MIXED, *families(plan.profile.target)]
    deadline = time.monotonic() + seconds
    out.mkdir(parents=True, exist_ok=True)
    with triage.tools as tools:
        for count in itertools.count(1):
            recipe = seeded_recipe(seed, count, names[count % len(names)])
            case = draft(recipe, plan.profile, steer=triage.steering(recipe)).case
            (result,) = build_all(tools, [case], HANG_SECONDS)
            index = Index(case, tools.release)
            if result.verdict.is_finding and not any(might_be(bug, index, result) for bug in triage.bugs):
                defined = triage.generate(recipe).case  # A draft may be undefined.
                if build_all(tools, [defined], HANG_SECONDS)[0].symptom == result.symptom:
                    seen[result.signature] += 1
                    if seen[result.signature] == 1:
                        write_whole(out / f"{target}-{seed}-{count}.ll", defined.text(tools.release))
                        print(f"{count}: {result.signature}", flush=True)
            if time.monotonic() > deadline:
                break
    print(f"{seen.total()} of {count} kernels, with {len(seen)} symptoms")


if __name__ == "__main__":
    typer.run(main)
