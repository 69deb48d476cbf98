"""Plants a new fault inside the shape of each of many listed bugs, and counts how many are reported as new.

The compiler is llc-22 behind a script that has the fault. Kernels come from the seeded stream and are steered as in a
run. Only those with the listed bug's shape, on which the fault can show, are judged.
"""

from __future__ import annotations

import re
import shlex
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from fuzz.campaign.plan import Plan, Request
from fuzz.queries.elements import Index
from fuzz.triage.bugs import Bug
from fuzz.triage.folders import file_discovery
from fuzz.triage.investigation import Investigator
from fuzz.triage.known import read_lists, shipped_lists
from fuzz.triage.peers import is_alike
from fuzz.triage.triage import Triage
from generators.build import Generated, draft
from generators.recipe import Profile, seeded_recipe
from oracles.judge import judge
from oracles.subject import judge_subject
from oracles.toolchain import Setup, Toolchain
from warpsmith.case import Case
from warpsmith.flags import Flags
from warpsmith.source import read_subjects

_PLANTS = Path(__file__).with_name("masking.toml")
_STREAM = 3000  # Recipes that are searched for each shape.
_SCRIPT = """#!/bin/bash
set -o pipefail
case " $* " in *" --version "* | *-mattr=help* | *-disable-output* | *-filetype=null*) exec {tool} "$@" ;; esac
ir=$(cat)
grep -qE {trigger} <<<"$ir" || exec {tool} "$@" <<<"$ir"
{fault}
"""


class Plant(NamedTuple):
    bug: Bug
    target: str
    trigger: str  # A regular expression for the IR that has the fault.
    fault: str  # Shell commands.
    flags: Flags

    def setup(self, folder: Path) -> Setup:
        """DirectX has no backend here, so its fault is in opt."""
        tool = "opt-22" if self.target == "dxil" else "llc-22"
        script = folder / "planted"
        fault = self.fault.replace("TOOL", f'{tool} "$@" <<<"$ir"')
        script.write_text(_SCRIPT.format(tool=tool, trigger=shlex.quote(self.trigger), fault=fault))
        script.chmod(0o755)
        return Setup("llc-22", opt=str(script)) if self.target == "dxil" else Setup(str(script), shutil.which("opt-22"))


def plants() -> Iterator[Plant]:
    data, bugs = tomllib.loads(_PLANTS.read_text()), {bug.name: bug for bug in read_lists(shipped_lists())}
    for name, (trigger, fault) in data["plants"].items():
        case = read_subjects(bugs[name].repro)[0].case
        isel = "global" if case.codegen.global_isel else None
        flags = Flags(target=case.target.name, passes=case.codegen.passes, isel=isel)
        yield Plant(bugs[name], case.target.name, trigger, data["faults"][fault], flags)


def _in_shape(plant: Plant, triage: Triage, profile: Profile, seed: int) -> Iterator[Generated]:
    def is_in_shape(case: Case) -> bool:
        is_triggered = re.search(plant.trigger, case.ir(profile.release), re.MULTILINE)
        return bool(is_triggered and plant.bug.matching(Index(case, profile.release)))

    for recipe in (seeded_recipe(seed, index) for index in range(_STREAM)):
        if is_in_shape(draft(recipe, profile).case) and is_in_shape((generated := triage.generate(recipe)).case):
            yield generated


def trial(plant: Plant, honest: Toolchain, seed: int, kernels: int) -> tuple[int, int, bool]:
    """The kernels that the fault changed, the findings that are about it, and whether the listed bug was active."""
    with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
        plan = Plan.make(Request(plant.setup(Path(folder)).emulated(), plant.flags), seed)
        triage, changed = plan.triage(), 0
        investigator = Investigator(triage)
        with triage.tools as tools:
            for generated in _in_shape(plant, triage, plan.profile, seed):
                result = judge(tools, generated.case, generated.expectation)
                if not result.verdict.is_finding or is_alike(result, judge(honest, generated.case)):
                    continue
                failures = triage.explain(generated.case, result, generated.recipe).failures
                while failures:
                    report = investigator.investigate(failures.pop())
                    failures += report.failures
                    if report.discovery:
                        _, entries = file_discovery(Path(folder), report.discovery, triage.bugs)
                        triage.bugs = list({bug.name: bug for bug in (*triage.bugs, *entries)}.values())
                if (changed := changed + 1) == kernels:
                    break
            repros = [read_subjects(bug.repro)[0] for bug in triage.bugs if not bug.known and not bug.variant_of]
            planted = [not is_alike(judge_subject(tools, one)[1], judge_subject(honest, one)[1]) for one in repros]
    return changed, sum(planted), any(bug.name == plant.bug.name for bug in plan.known)


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Only the plants in these bugs.")] = None,
    seed: int = 1,
    kernels: Annotated[int, typer.Option(help="Failing kernels for each plant.")] = 3,
) -> None:
    """Needs llc-22, opt-22 and the tools for SPIR-V."""
    chosen, found = [plant for plant in plants() if not names or plant.bug.name in names], 0
    print("| Listed bug | Target | Still active | Failing kernels | New findings |\n| --- | --- | --- | --- | --- |")
    with Toolchain(Setup("llc-22").emulated()) as honest:
        for plant in chosen:
            changed, findings, is_active = trial(plant, honest, seed, kernels)
            found += 1 <= findings <= 2
            row = plant.bug.name, plant.target, "yes" if is_active else "no", changed, findings
            print("|", " | ".join(map(str, row)), "|", flush=True)
    print(f"\n{found} of {len(chosen)} plants gave one or two new findings.")


if __name__ == "__main__":
    typer.run(main)
