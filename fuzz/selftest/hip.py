"""The steps for an AMD GPU."""

from __future__ import annotations

import itertools
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from fuzz.campaign.plan import Plan
from fuzz.selftest.steps import Step, verdict_on_gpu
from fuzz.triage.triage import Triage
from generators.recipe import seeded_recipe
from oracles.hip.executor import Hip
from oracles.judge import judge
from oracles.verdict import Verdict
from warpsmith.backends.targets import AMDGPU
from warpsmith.errors import UserError
from warpsmith.source import read_subjects


def architecture(hip: Hip, plan: Plan) -> str:
    """That of the first GPU for which kernels are generated."""
    if not (found := [gpu.arch for gpu in hip.gpus if gpu.arch in plan.profile.architectures]):
        raise UserError(f"the self-test needs one of these GPUs: {', '.join(plan.profile.architectures)}")
    return found[0]


def check_gpu(plan: Plan, triage: Triage, step: Step, out: Path, seconds: float) -> None:
    arch = architecture(triage.tools.roster.open(Hip), plan)
    step("kernels", _kernels(plan, triage, arch, seconds, out))
    own = [bug for bug in triage.bugs if read_subjects(bug.repro)[0].case.target is AMDGPU]
    wrong = [bug for bug in own if bug.verdict is Verdict.WRONG_CODE]
    step("known wrong code", {bug.name: verdict_on_gpu(triage, bug, arch) for bug in wrong})


def _kernels(plan: Plan, triage: Triage, arch: str, seconds: float, out: Path) -> dict[str, Any]:
    """Each must get the same verdict from both. Bits that the IR leaves open may differ."""
    tools, deadline, compared, problems = triage.tools, time.monotonic() + seconds, 0, []
    profile = replace(plan.profile, architectures={arch: plan.profile.architectures[arch]})
    forms: set[str] = set()
    for index in itertools.takewhile(lambda index: not index or time.monotonic() < deadline, itertools.count()):
        generated = triage.generate(seeded_recipe(plan.seed + 1, index), profile)
        real, modelled = (judge(one, generated.case, generated.expectation) for one in (tools, tools.emulated()))
        if real.executor == Hip.name and Verdict.INCONCLUSIVE not in (real.verdict, modelled.verdict):
            compared, forms = compared + 1, forms | modelled.forms
            if real.verdict is not modelled.verdict:
                path = out / f"disagreement-{compared}.ll"
                path.write_text(generated.case.text(tools.release))
                problems.append(f"{path}: {real.verdict} on the GPU, and {modelled.verdict} on the emulator")
    return {"compared": compared, "mnemonics": len(forms), "problems": problems if compared else ["nothing was run"]}
