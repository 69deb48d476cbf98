"""Warpsmith's speed beside that of `llvm-stress | llc | ptxas`, and where its CPU time goes."""

from __future__ import annotations

import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import psutil
import typer

from benchmarks.costs import cpu_seconds, resident_bytes, stages, tree_of
from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Plan, Request
from fuzz.campaign.tasks import Batch, Side
from fuzz.campaign.workbench import Workbench, collect_garbage_rarely
from fuzz.triage.known import SHIPPED
from fuzz.triage.triage import Triage
from generators.recipe import BATCH, RECORD_BYTES
from oracles.emulation.stops import Unsupported
from oracles.judge import judge_all, task_for
from oracles.ptx.syntax import parse_ptx
from oracles.setup import Setup, open_ptxas
from warpsmith.backends.targets import NVPTX
from warpsmith.case import Case
from warpsmith.flags import Flags

_SETUP = Setup(executor="emulator")
_WARPSMITH = (sys.executable, "-m", "fuzz")
_RATES = ("Programs", "Programs and their variants", "PTX instructions of the programs", "PTX instructions in all")
_RECORDS = 14  # As in a median kernel.


class Rates(NamedTuple):
    """For each CPU second."""

    programs: float
    compilations: float  # A program's variants count too.
    own_instructions: float  # Of each program's first compilation.
    instructions: float


class Run(NamedTuple):
    rates: Rates
    cases_per_second: float  # By the clock.
    worker_bytes: int  # The most, with its compiler and ptxas.


@contextmanager
def _on_cores(count: int) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(before)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _waited_for() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def baseline(llc: str, stress: str, seconds: float) -> Rates:
    """Every program counts, even if a tool refuses it."""
    ptxas, programs, instructions = open_ptxas(_SETUP), 0, 0
    started, deadline = _waited_for(), time.monotonic() + seconds
    while time.monotonic() < deadline:
        programs += 1
        ir = subprocess.run([stress, f"-seed={programs}"], capture_output=True, text=True, check=True).stdout
        command = [llc, f"-mtriple={NVPTX.triple}", "-mcpu=sm_80", "-O2"]
        ptx = subprocess.run(command, input=ir, capture_output=True, text=True, check=False)
        if ptx.returncode == 0 and ptxas.assemble(ptx.stdout, "sm_80")[0].status == 0:
            with suppress(Unsupported):
                instructions += len(parse_ptx(ptx.stdout).forms)
    spent = _waited_for() - started
    return Rates(*(count / spent for count in (programs, programs, instructions, instructions)))


def campaign(jobs: int, seconds: float, seed: int) -> Run:
    """A whole `warpsmith run`, with its start-up and any minimizing. Only cases that were compared count."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile() as printed:
        flags = [f"--jobs={jobs}", f"--time={seconds}", f"--seed={seed}", f"--out={out}", "--executor=emulator"]
        root = psutil.Popen([*_WARPSMITH, "run", *flags, "--json"], stdout=printed, stderr=subprocess.DEVNULL)
        spent, most = 0.0, 0
        while root.poll() is None:
            spent = max(spent, cpu_seconds(tree_of(root)))
            with suppress(psutil.Error):
                most = max([most, *(resident_bytes(tree_of(worker)) for worker in root.children())])
            time.sleep(0.25)
        printed.seek(0)
        report = json.loads(printed.read().splitlines()[-1])
    programs, instructions, variants = report["executed"], report["ptx_instructions"], report["variants"]
    counts = programs, programs + variants["executed"], instructions, instructions + variants["ptx_instructions"]
    return Run(Rates(*(count / spent for count in counts)), programs / report["seconds"], most)


def _children() -> float:
    return sum(cpu_seconds(tree_of(child)) for child in psutil.Process().children())


def by_stage(plan: Plan, triage: Triage, batches: int) -> tuple[Counter[str], Counter[str], list[Case]]:
    """CPU seconds of our stages and of the tools, and the kernels. They take turns, as a machine's speed drifts."""
    own: Counter[str] = Counter()
    others: Counter[str] = Counter()
    kernels = []
    with tempfile.TemporaryDirectory() as folder, closing(Workbench(plan, Path(folder))) as bench:
        bench.perform(Batch(range(-BATCH, 0), {}, {side: [] for side in Side}))  # Fills the caches.
        for start in range(0, batches * BATCH, BATCH):
            indices, llvm, ptxas = range(start, start + BATCH), _children(), _waited_for()
            with stages() as seconds:
                bench.perform(Batch(indices, {}, {side: [] for side in Side}))
            own.update(seconds)
            others.update(
                {"LLVM, with the options that each case has": _children() - llvm, "ptxas": _waited_for() - ptxas}
            )
            cases = [triage.generate(*choose(triage.profile, plan.seed, index, {})).case for index in indices]
            others.update({passes: _at_o2(triage, cases, passes) for passes in ("", "default<O2>")})
            kernels += cases
    return own, others, kernels


def _at_o2(triage: Triage, cases: list[Case], passes: str) -> float:
    tools, started = triage.tools, _children()
    for case in cases:
        tools.compiler.run(task_for(tools.compiler, case, tools.resolve(replace(case.codegen, level=2, passes=passes))))
    return _children() - started


def growth(plan: Plan, triage: Triage, count: int) -> tuple[float, float]:
    """How many times the instructions, and our CPU time, for the same records in a tenth as many kernels."""
    source, sizes, seconds = random.Random(plan.seed), [0, 0], [0.0, 0.0]
    for index in range(count):
        recipe, profile = choose(triage.profile, plan.seed, index, {})
        records = tuple(source.randbytes(RECORD_BYTES) for _ in range(10 * _RECORDS))
        for at_size, length in enumerate((_RECORDS, len(records))):
            started = time.process_time()
            parts = [replace(recipe, records=records[at : at + length]) for at in range(0, len(records), length)]
            built = [triage.generate(part, profile) for part in parts]
            judge_all(triage.tools, [(one.case, one.expectation) for one in built])
            seconds[at_size] += time.process_time() - started
            sizes[at_size] += sum(one.case.size for one in built)
    return 10 * sizes[1] / sizes[0], 10 * seconds[1] / seconds[0]


def check_seconds() -> float:
    times = []
    for _ in range(7):
        started = time.monotonic()
        command = [*_WARPSMITH, "check", str(SHIPPED.with_name("frem-inexact.ll")), "--executor=emulator"]
        subprocess.run(command, capture_output=True, check=False)
        times.append(time.monotonic() - started)
    return statistics.median(times)


def _table(*rows: tuple[str, ...]) -> None:
    for row in (rows[0], ("---",) * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def main(
    llc: Annotated[str, typer.Option(help="The baseline's llc.")] = "llc-22",
    llvm_stress: Annotated[str, typer.Option(help="And its generator.")] = "llvm-stress-22",
    seconds: Annotated[float, typer.Option(min=1, help="The length of each campaign.")] = 120,
    seed: int = 1,
) -> None:
    """Prints Markdown tables. It takes about four times --seconds, on a machine that is otherwise idle."""
    for tool in (llc, llvm_stress):
        if not shutil.which(tool):
            raise typer.BadParameter(f"{tool} was not found, as a path or on PATH")
    with _on_cores(1):  # The baseline runs before and after, so that a drift in the machine's speed cancels.
        before, one, after = (
            baseline(llc, llvm_stress, seconds / 8),
            campaign(1, seconds, seed),
            baseline(llc, llvm_stress, seconds / 8),
        )
    theirs = Rates(*map(statistics.mean, zip(before, after, strict=True)))
    _table(
        ("For each CPU second", "llvm-stress, llc and ptxas", "Warpsmith", "Ratio"),
        *[
            (name, f"{base:,.1f}", f"{ours:,.1f}", f"{ours / base:.1f}")
            for name, base, ours in zip(_RATES, theirs, one.rates, strict=True)
        ],
    )
    with _on_cores(2):
        two = campaign(2, seconds, seed)
    with _on_cores(1):
        plan = Plan.make(Request(_SETUP, Flags()), seed)
        triage = plan.triage()
        collect_garbage_rarely()
        with triage.tools:
            own, others, kernels = by_stage(plan, triage, max(round(seconds / 4), 1))
            larger, dearer = growth(plan, triage, max(round(seconds / 4), 1))
    backend, whole = others.pop(""), others.pop("default<O2>")
    total = own.total() + others.total()
    _table(
        ("Stage", "CPU ms for each case", "Share"),
        *[
            (name, f"{1000 * spent / len(kernels):.1f}", f"{spent / total:.0%}")
            for name, spent in (*others.items(), *own.most_common())
        ],
    )
    size = statistics.median(case.size for case in kernels)
    threads = statistics.median(case.launch.threads for case in kernels)
    _table(
        ("Figure", "Measured"),
        ("Median kernel", f"{size:.0f} instructions on {threads:.0f} threads"),
        (
            "Our stages with the variants, against llvmlite's backend once at `-O2`",
            f"{own.total() / backend:.2f} times",
        ),
        ("The same, against `default<O2>` and the backend", f"{own.total() / whole:.2f} times"),
        ("Two jobs, against one", f"{two.cases_per_second / one.cases_per_second:.2f} times"),
        (
            "Most memory in a worker, with its compiler and ptxas",
            f"{max(one.worker_bytes, two.worker_bytes) / 1e6:.0f} MB",
        ),
        (f"Our stages, on kernels {larger:.1f} times as large", f"{dearer:.1f} times"),
        ("`check` on a small file", f"{check_seconds():.2f} s"),
    )


if __name__ == "__main__":
    typer.run(main)
