"""The steps that are the same for every kind of GPU."""

from __future__ import annotations

import itertools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from fuzz.campaign.crew import LocalCrew, cores
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.runner import Budget, Campaign
from fuzz.campaign.store import open_store
from fuzz.campaign.summary import summary_lines
from fuzz.cli import options
from fuzz.options import COMPILER, OUT, PTXAS, SEED, TIME, TOOLS
from fuzz.triage.bugs import Bug
from fuzz.triage.known import read_list
from fuzz.triage.triage import Triage
from generators.recipe import BATCH, seeded_recipe
from oracles.comparison import job_of
from oracles.cuda.executor import Cuda
from oracles.executor import Job
from oracles.hardware import probes
from oracles.hardware.record import Record, compare_forms, compare_kernels
from oracles.judge import build_all, judge_all
from oracles.subject import judge_subject
from oracles.toolchain import Setup
from oracles.verdict import FINDING, Verdict
from warpsmith.backends.process import Child
from warpsmith.backends.targets import sm_number, spell_version
from warpsmith.errors import UserError
from warpsmith.flags import Flags, spell_argument
from warpsmith.options import Group
from warpsmith.source import read_subjects

from collections.abc import Callable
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
