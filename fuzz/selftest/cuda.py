"""The steps for an NVIDIA GPU."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fuzz.campaign.plan import Plan
from fuzz.selftest.kernels import varied_jobs
from fuzz.selftest.steps import Step, verdict_on_gpu
from fuzz.triage.known import read_list
from fuzz.triage.triage import Triage
from generators.recipe import BATCH, seeded_recipe
from oracles.cuda.executor import Cuda
from oracles.executor import Job
from oracles.hardware import probes
from oracles.hardware.record import Record, compare_forms, compare_kernels
from oracles.judge import judge_all
from oracles.ptx.language import Ptx
from oracles.verdict import Verdict
from warpsmith.backends.targets import sm_number, spell_version
from warpsmith.errors import UserError
from warpsmith.typed import spell_argument


def check_gpu(plan: Plan, triage: Triage, step: Step, out: Path, seconds: float, forms: str) -> None:
    gpu = triage.tools.roster.open(Cuda)
    record = Record(gpu.description, _architecture(plan, gpu), spell_version(plan.profile.ptx_versions[-1]))
    step("forms", _forms(triage, record, forms))
    record.write(out / "hardware-record.json.gz")
    step("kernels", _kernels(triage, record, plan.seed, seconds, out))
    record.write(out / "hardware-record.json.gz")
    wrong = [bug for bug in read_list() if bug.verdict is Verdict.WRONG_CODE]
    step("known wrong code", {bug.name: verdict_on_gpu(triage, bug) for bug in wrong})
    step("speed of one worker", _speed(triage, gpu, plan.seed, seconds / 3))


def _architecture(plan: Plan, cuda: Cuda) -> str:
    """The newest that every GPU runs, leaving out GPUs that are older than all that are fuzzed."""
    oldest = min(plan.profile.architectures, key=sm_number)
    if not (usable := [gpu.sm for gpu in cuda.gpus if gpu.sm >= sm_number(oldest)]):
        raise UserError(f"the self-test needs a GPU of {oldest} or later")
    return max((name for name in plan.profile.architectures if sm_number(name) <= min(usable)), key=sm_number)


def _forms(triage: Triage, record: Record, prefix: str) -> dict[str, Any]:
    wanted = [probe for name, probe in probes.candidates().items() if name.startswith(prefix)]
    legal = probes.legal(wanted, triage.tools.ptxas, record.arch, record.version)
    problems = (
        list(compare_forms(triage.tools.roster.open(Cuda), legal, record))
        if legal
        else [f"no form starts with '{prefix}'"]
    )
    return {"compared": len(record.forms), "problems": problems}


def _kernels(triage: Triage, record: Record, seed: int, seconds: float, out: Path) -> dict[str, Any]:
    deadline = time.monotonic() + seconds

    def jobs() -> Iterator[Job]:
        for job in varied_jobs(triage, record.arch, seed):
            yield job
            if time.monotonic() > deadline:
                return

    compared, problems, forms = 0, [], set[str]()
    for job, difference in compare_kernels(triage.tools.roster.open(Cuda), jobs(), record):
        compared += 1
        forms.update(Ptx().forms(job.artifact))
        if difference:
            path = out / f"disagreement-{compared}.ptx"
            arguments = " ".join(f"--arg {spell_argument(one.data)}" for one in job.arguments)
            path.write_text(f"// {' '.join(job.launch.words)} {arguments}\n{job.ptx}")
            problems.append(f"{path}: {difference}")
    others = " ".join(sorted({form.partition(".")[0] for form in forms - probes.candidates().keys()}))
    return {"compared": compared, "recorded": len(record.kernels), "beyond the probes": others, "problems": problems}


def _speed(triage: Triage, gpu: Cuda, seed: int, seconds: float) -> dict[str, Any]:
    """Generating and judging, with no minimizing."""
    started, cases, on_gpu = time.monotonic(), 0, 0
    gpu.spent.clear()
    while not cases or time.monotonic() < started + seconds:
        batch = [triage.generate(seeded_recipe(seed + 2, index)) for index in range(cases, cases + BATCH)]
        results = judge_all(triage.tools, [(one.case, one.expectation) for one in batch])
        cases, on_gpu = cases + BATCH, on_gpu + sum(result.executor == gpu.name for result in results)
    elapsed = time.monotonic() - started
    shares = {name: round(spent / elapsed, 3) for name, spent in gpu.spent.items()}
    return {
        "cases per second": round(cases / elapsed, 1),
        "cases": cases,
        "on the GPU": on_gpu,
        "share of time": shares,
    }
