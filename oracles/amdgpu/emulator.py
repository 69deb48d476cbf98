"""The executor that runs AMDGPU's assembly on the CPU."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oracles.amdgpu.dispatch import Dispatch
from oracles.amdgpu.listing import read_listing
from oracles.amdgpu.processors import generation_of
from oracles.amdgpu.running import Program, Run
from oracles.amdgpu.wave import WAYS
from oracles.emulation.stops import Fault, Unsupported
from oracles.executor import Execution, Executor, Job
from warpsmith import limits
from warpsmith.deadline import Deadline

_TARGET = re.compile(r'\.amdgcn_target "[^"]*-amdhsa-[^"]*?-?(gfx\w+)[:"]')


class AmdgpuEmulator(Executor):
    """Each job runs in two ways, with opposite junk in all that it does not write. Both must be right."""

    name = "emulator"
    title = "the emulator"
    follows_shapes = follows_links = True
    spaces = ("global", "const", "shared")

    def accepts(self, job: Job) -> bool:
        match = _TARGET.search(job.artifact.text)
        return bool(match and generation_of(match[1]))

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
        first, *others = (Execution(self.name, buffers, forms=program.forms, printed=said) for buffers, said in outputs)
        return replace(first, others=tuple(others))
