"""Runs SPIR-V by its specification, with no driver: it is read back into IR, which the reference runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oracles.executor import Execution, Executor, Job
from oracles.read_back import run_shader, trace_shader
from oracles.tracing import Question, Trace
from oracles.vulkan.reader import Unreadable, as_ir
from oracles.vulkan.tracing import listing_of
from warpsmith.backends.targets import SPIRV
from warpsmith.errors import InvalidIR
from warpsmith.ir.parser import parse_module
from warpsmith.ir.references import only_what_is_used


class SpirvModel(Executor):
    name = "spirv-reader"
    title = "a reading of its specification"
    is_only_witness = True
    follows_shapes = True

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        return list(map(self._run, jobs))

    def trace(self, job: Job, question: Question) -> Trace | None:
        try:
            return trace_shader(listing_of(job.artifact, job.kernel), job, SPIRV, question)
        except (Unreadable, InvalidIR):
            return None

    def _run(self, job: Job) -> Execution:
        try:
            module = only_what_is_used(parse_module(as_ir(job.artifact.binary)), job.kernel)
        except Unreadable as lack:
            return Execution(self.name, obstacle=f"{lack} is not modelled")
        except InvalidIR:
            return Execution(self.name, obstacle="the SPIR-V cannot be read back")
        if not any(one.name == job.kernel for one in module.functions):
            return Execution(self.name, obstacle="the SPIR-V has lost its entry point")
        return replace(run_shader(module, job, SPIRV), executor=self.name)
