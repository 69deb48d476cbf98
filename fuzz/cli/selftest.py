"""`warpsmith selftest`."""

from __future__ import annotations

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from fuzz.campaign.plan import Plan, Request
from fuzz.cli import options
from fuzz.options import COMPILER, OUT, PTXAS, SEED, TIME, TOOLS
from fuzz.selftest import cuda, hip
from fuzz.selftest.steps import CHECKOUT, PYTEST_SECONDS, campaign, run_pytest
from oracles.cuda.executor import Cuda
from oracles.hip.executor import Hip
from oracles.toolchain import Setup
from oracles.verdict import FINDING
from warpsmith.backends.targets import AMDGPU, NVPTX
from warpsmith.errors import UserError
from warpsmith.flags import Flags
from warpsmith.options import Group


@options.taking(
    out=replace(OUT, default=Path("warpsmith-selftest"), help="Where the record, the report and any findings go."),
    seconds=replace(TIME, default="45s", help="The time for each of the three fuzzing steps."),
    seed=replace(SEED, default=0, help="The seed."),
    setup=Group(Setup, (COMPILER, PTXAS)),
)
def selftest(
    *,
    out: Path,
    seconds: float,
    seed: int,
    setup: Setup,
    target: Annotated[str, Option(metavar="NAME", help="nvptx for a CUDA GPU, or amdgpu for a HIP one.")] = "nvptx",
    forms: Annotated[str, Option(metavar="PREFIX", help="Probe only the PTX forms that start with this.")] = "",
    pytest: Annotated[bool, Option(help="Also run the executor's tests and `pytest -n auto fuzz/`.")] = True,
) -> None:
    """On a machine with a GPU: hold the emulator to the hardware, confirm the known wrong code, and measure speed."""
    report: dict[str, Any] = {}

    def step(name: str, findings: Any) -> None:
        """Saves after every step, in case a later one does not end."""
        report[name] = findings
        (out / "report.json").write_text(json.dumps(report, indent=1))
        print(f"{name}: {json.dumps(findings, indent=1)}", flush=True)

    if target not in (NVPTX.name, AMDGPU.name):
        raise UserError(f"--target takes {NVPTX.name} or {AMDGPU.name} here, not '{target}'")
    is_cuda = target == NVPTX.name
    setup = replace(setup, executor=Cuda.name if is_cuda else Hip.name)
    with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
        plan = Plan.make(Request(setup, Flags(target=target)), seed)
        triage = plan.triage(Path(folder))
        out.mkdir(parents=True, exist_ok=True)
        with triage.tools as tools:
            step("tools", tools.describe(plan.profile.target))
            if is_cuda:
                cuda.check_gpu(plan, triage, step, out, seconds, forms)
            else:
                hip.check_gpu(plan, triage, step, out, seconds)
    step("campaign", campaign(plan, seconds, Path(tempfile.mkdtemp(prefix="campaign-", dir=out))))
    if pytest:
        fuzzing = ["-n", "auto", "fuzz", f"--target={target}", f"--time={seconds:f}", f"--out={out.absolute()}"]
        step("pytest fuzz", run_pytest([*fuzzing, *TOOLS.spelled(setup)], seconds + PYTEST_SECONDS))
        if is_cuda and (CHECKOUT / "tests/oracles/test_executors.py").exists():
            step("pytest tests", run_pytest(["tests/oracles/test_executors.py", "-k", "cuda"]))
    raise typer.Exit(FINDING if any(findings.get("problems") for findings in report.values()) else 0)
