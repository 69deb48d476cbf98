"""The steps that are the same for every kind of GPU."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from fuzz.campaign.crew import LocalCrew, cores
from fuzz.campaign.plan import Plan
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import open_store
from fuzz.campaign.summary import summary_lines
from fuzz.triage.bugs import Bug
from fuzz.triage.triage import Triage
from oracles.subject import judge_subject
from oracles.symptom import READ_OFF_THE_TEXT
from warpsmith.backends.process import Child
from warpsmith.source import read_subjects

CHECKOUT = Path(__file__).parents[2]
PYTEST_SECONDS = 150
Step = Callable[[str, Any], None]  # Records the findings of a step, under its name.


def verdict_on_gpu(triage: Triage, bug: Bug, arch: str = "") -> str:
    """`arch` takes the place of the repro's own."""
    subject = read_subjects(bug.repro)[0]
    codegen = replace(subject.case.codegen, arch=arch or subject.case.codegen.arch)
    subject = replace(subject, case=replace(subject.case, codegen=codegen))
    if not triage.tools.accepts(subject.case.codegen):
        return "not for these tools"
    _, result = judge_subject(triage.tools, subject)
    if result.kind in READ_OFF_THE_TEXT:
        return f"{result.verdict} by its text, which no run shows"
    return f"{result.verdict} on {result.executor or 'nothing'}"


def campaign(plan: Plan, seconds: float, out: Path) -> dict[str, Any]:
    with open_store(out) as store, closing(LocalCrew(cores())) as crew:
        Campaign(plan, store, crew, Budget(seconds, None)).run()
    return {
        "jobs": crew.size(),
        "cases per second": round(store.tally.cases / store.progress.seconds, 1),
        "summary": summary_lines(store.report()),
        "problems": [str(bug.repro) for bug in store.new_findings]
        + list(store.tally.incidents)
        + ([] if store.tally.tested_enough else ["it executed almost nothing"]),
    }


def run_pytest(arguments: list[str], seconds: float = PYTEST_SECONDS) -> dict[str, Any]:
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    with closing(Child(command, memory=None, folder=CHECKOUT)) as child:
        ended = child.end(child.wait(seconds))
    if ended.limit:
        return {"problems": [f"it did not end within {seconds:g} seconds"]}
    lines = (ended.output + ended.errors).splitlines()
    return {"result": lines[-1:], "problems": lines[-60:] if ended.status else []}
