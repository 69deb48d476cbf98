"""Runs SPIR-V by its specification, with no driver: it is read back into IR, which the reference runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oracles.executor import Execution, Executor, Job
from oracles.refinement import is_poison_sure, run_ir
from oracles.tracing import Question, Trace
from oracles.vulkan.guards import guarded, unguarded
from oracles.vulkan.reader import Unreadable, as_ir
from oracles.vulkan.tracing import traced
from warpsmith import limits
from warpsmith.backends.targets import SPIRV, Codegen
from warpsmith.case import Case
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
            return traced(job, question)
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
        case = Case(module, job.kernel, job.launch, guarded(job), Codegen(SPIRV.default_arch), SPIRV, job.slots)
        run = replace(run_ir(case, job.release, 2 * (job.steps or limits.REFERENCE_STEPS)), executor=self.name)
        return unguarded(job, run if is_poison_sure(case, job.release) else replace(run, poison=()))
