"""Runs DXIL by its specification, with no driver: it is read back into plain IR, which the reference runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from oracles.dxil.buffers import Unbound
from oracles.dxil.expansion import NotModelled
from oracles.dxil.language import forms_in
from oracles.dxil.program import Malformed, read_program
from oracles.dxil.reader import read_back
from oracles.executor import Execution, Executor, Job
from oracles.read_back import Listing, Origin, run_shader, trace_shader
from oracles.tracing import Question, Trace
from warpsmith.backends.targets import DXIL
from warpsmith.errors import InvalidIR
from warpsmith.ir.model import Local, Module
from warpsmith.ir.printer import print_value


def _module(job: Job, undefined: int | None = None) -> Module:
    bound = {slot.binding: type_ for slot, type_ in job.bound(DXIL.shader_prefix)}
    return read_back(read_program(job.artifact.text), job.kernel, bound, undefined)


class DxilModel(Executor):
    name = "dxil-reader"
    title = "a reading of its specification"
    follows_shapes = True

    def run_batch(self, jobs: Sequence[Job]) -> list[Execution]:
        return list(map(self._run, jobs))

    def _run(self, job: Job) -> Execution:
        try:
            module = _module(job)
        except NotModelled as lack:
            return Execution(self.name, obstacle=f"{lack} is not modelled")
        except (InvalidIR, Malformed):
            return Execution(self.name, obstacle="the DXIL cannot be read back")
        except Unbound:
            return Execution(self.name, fault="uses a register at which nothing is bound")
        if not any(one.name == job.kernel for one in module.functions):
            return Execution(self.name, obstacle="the DXIL has lost its entry point")
        if read_program(job.artifact.text).threads(job.kernel) != job.launch.block_shape:
            return Execution(self.name, fault="declares groups of another size")
        run = self._execution(module, job)
        if not any(buffer and buffer.unknown.any() for buffer in run.buffers):
            return run
        # An `undef` in the output would match anything, so it is given values.
        others = (self._execution(_module(job, undefined), job) for undefined in (0, 1))
        return replace(run, others=tuple(one for one in others if not one.obstacle))

    def _execution(self, module: Module, job: Job) -> Execution:
        run = run_shader(module, job, DXIL)
        return replace(run, executor=self.name, poison=(), forms=frozenset(forms_in(job.artifact.text)))

    def trace(self, job: Job, question: Question) -> Trace | None:
        try:
            module = _module(job)
        except (NotModelled, InvalidIR, Malformed, Unbound):
            return None
        texts, origins = job.artifact.text.split("\n"), {}
        for one in read_program(job.artifact.text).module.instructions():
            operands = tuple(_spelled(operand) for operand in one.operands if isinstance(operand, Local))
            origins[one.line] = Origin(
                one.line, texts[one.line - 1], _spelled(one.result) if one.name else "", operands
            )
        return trace_shader(Listing(module, origins), job, DXIL, question)


def _spelled(value: Local) -> str:
    """The parser puts a mark before a name that is a number."""
    return f"%{number}" if (number := value.name.lstrip("_")).isdigit() else print_value(value)
