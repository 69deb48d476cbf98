"""The executor that runs PTX on the CPU: it loads a program, launches it and reads the buffers back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, reduce

import numpy as np

from oracles.buffers import Buffer, Buffers
from oracles.emulation.stops import Fault, Stop, Unsupported
from oracles.executor import Doubt, Execution, Executor, Job
from oracles.printing import Printed, in_order, misprint
from oracles.ptx.control import Control
from oracles.ptx.forms import WAYS, Options
from oracles.ptx.loading import load
from oracles.ptx.syntax import Program, parse_ptx
from oracles.ptx.threads import Threads
from oracles.ptx.tracing import traced
from oracles.symptom import Kind
from oracles.tracing import Question, Trace

parsed = lru_cache(64)(parse_ptx)  # More than a batch, whose forms are counted after all of it has run.


class Emulator(Executor):
    name = "emulator"
    title = "the emulator"
    follows_shapes = follows_links = True
    spaces = ("global", "const", "shared")

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        return list(map(self._run_all_ways, jobs))

    def confirm(self, job: Job, run: Execution) -> Execution:
        return run if run.kind is Kind.ENDLESS else self.run(replace(job, doubt=Doubt.GUESSES))

    def trace(self, job: Job, question: Question) -> Trace | None:
        try:
            return traced(parsed(job.ptx), job, question)
        except Stop:
            return None

    def _run_all_ways(self, job: Job) -> Execution:
        ways = range(1 if job.doubt is Doubt.NOTHING else WAYS)
        runs = []
        for way in ways:
            runs.append(self._run(job, Options(way if job.doubt is Doubt.EVERYTHING else 0, way)))
            if runs[-1].obstacle:
                break
        if all(run.fault for run in runs) or len(runs) == 1:
            return runs[0]
        if stopped := next((run for run in runs if run.fault or run.obstacle), None):
            reason = stopped.obstacle or f"whether it faults ({stopped.detail}) depends on what the ISA leaves open"
            return Execution(self.name, obstacle=reason)
        columns = zip(*[run.buffers for run in runs], strict=True)
        buffers = tuple(column[0] and reduce(Buffer.or_else, column) for column in columns)
        is_fixed = not any(misprint(runs[0].printed or (), run.printed or ()) for run in runs)
        return Execution(self.name, buffers, forms=runs[0].forms, printed=runs[0].printed if is_fixed else None)

    def _run(self, job: Job, options: Options) -> Execution:
        try:
            with np.errstate(all="ignore"):
                buffers, forms, printed = _launch(parsed(job.ptx), job, options)
        except Fault as fault:
            detail = f"{fault}, at `{fault.instruction}`" if fault.instruction else str(fault)
            return Execution(self.name, fault=str(fault), kind=fault.kind, detail=detail)
        except Unsupported as gap:
            return Execution(self.name, obstacle=str(gap))
        return Execution(self.name, buffers, forms=forms, printed=printed)


def _launch(program: Program, job: Job, options: Options) -> tuple[Buffers, frozenset[str], Printed]:
    threads = Threads(job.launch, options)
    loaded = load(program, job, threads)
    control = Control(program, threads, job.steps)
    control.call(loaded.entry, [])
    return loaded.contents(threads.memory), frozenset(control.forms), in_order(threads.printed)
