"""The executor that runs AMDGPU's assembly on the CPU."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from oracles.amdgpu.dispatch import Dispatch
from oracles.amdgpu.listing import processor_of, read_listing
from oracles.amdgpu.processors import generation_of
from oracles.amdgpu.running import Program, Run
from oracles.amdgpu.tracing import traced
from oracles.amdgpu.wave import WAYS
from oracles.buffers import Buffer
from oracles.emulation.stops import Fault, Stop, Unsupported
from oracles.executor import Doubt, Execution, Executor, Job
from oracles.tracing import Question, Trace
from warpsmith import limits
from warpsmith.deadline import Deadline


class AmdgpuEmulator(Executor):
    """Each job runs in two ways, with opposite junk in all that it does not write. Both must be right."""

    name = "emulator"
    title = "the emulator"
    needs_second_sign = follows_shapes = follows_links = True
    spaces = ("global", "const", "shared")

    def accepts(self, job: Job) -> bool:
        return generation_of(processor_of(job.artifact.text)) is not None

    def trace(self, job: Job, question: Question) -> Trace | None:
        try:
            with np.errstate(all="ignore"):
                return traced(Program(Dispatch(read_listing(job.artifact.text), job)), question)
        except Stop:
            return None

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        with np.errstate(all="ignore"):
            return list(map(self._run, jobs))

    def _run(self, job: Job) -> Execution:
        try:
            program, deadline = (
                Program(Dispatch(read_listing(job.artifact.text), job)),
                Deadline(limits.EMULATOR_SECONDS),
            )
            outputs = [Run(program, way, deadline).finish() for way in range(WAYS)]
        except Fault as fault:
            which = f" ({fault.detail})" if fault.detail else ""
            where = f", at `{fault.instruction}`" if fault.instruction else ""
            return Execution(self.name, fault=str(fault), kind=fault.kind, detail=f"{fault}{which}{where}")
        except Unsupported as gap:
            return Execution(self.name, obstacle=str(gap))
        if job.doubt is Doubt.EVERYTHING:
            columns = zip(*[buffers for buffers, _ in outputs], strict=True)
            return Execution(self.name, tuple(column[0] and reduce(Buffer.or_else, column) for column in columns))
        first, *others = (Execution(self.name, buffers, forms=program.forms, printed=said) for buffers, said in outputs)
        return replace(first, others=tuple(others))
