"""Generated kernels as an executor gets them, and miscompiles planted in their code."""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Plan
from fuzz.triage.triage import Triage
from oracles.artifact import Artifact
from oracles.comparison import job_of
from oracles.executor import Executor
from oracles.judge import build_all
from oracles.running import Trial
from oracles.verdict import Verdict


def trials(plan: Plan, triage: Triage) -> Iterator[Trial]:
    """The kernels of a run that compile."""
    for index in itertools.count():
        generated = triage.generate(*choose(plan.profile, plan.seed, index, {}))
        case, expectation = generated.case, generated.expectation
        if (built := build_all(triage.tools, [case])[0]).verdict is Verdict.OK:
            yield Trial(
                case, job_of(case, built.artifact, expectation, triage.tools.release, terminator="\n"), expectation
            )


def time_plants(plants: Mapping[str, tuple[str, str]], plan: Plan, executor: Executor, seconds: float) -> None:
    """Prints the time, on one core, until a kernel that is right goes wrong with each substitution in its code."""
    triage, waiting, spent = plan.triage(), dict(plants), 0.0
    with triage.tools:
        started = time.monotonic()
        for trial in trials(plan, triage):
            is_right, text = trial.on(executor).verdict is Verdict.OK, trial.job.artifact.text
            spent += time.monotonic() - started
            for name, plant in list(waiting.items()) if is_right else ():
                planted = trial._replace(job=replace(trial.job, artifact=Artifact(re.sub(*plant, text))))
                if planted.job != trial.job and planted.on(executor).verdict is Verdict.WRONG_CODE:
                    print(f"| {name} | {spent:.1f} |", flush=True)
                    del waiting[name]
            if not waiting or spent > seconds:
                break
            started = time.monotonic()
    print(f"{len(plants) - len(waiting)} of {len(plants)} caught", *waiting, sep="\n")
