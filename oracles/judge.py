"""Compiles a case, runs it both ways, compares, and gives the verdict."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from oracles.buffers import Buffers
from oracles.executor import Argument, Doubt, Execution, Job
from oracles.ptx.emulator import Emulator
from oracles.reference import Expectation, Stop, Undefined, interpret
from oracles.reference.promises import without_promises
from oracles.toolchain import Toolchain, assembler_arch
from oracles.verdict import Result, Verdict
from warpsmith import limits
from warpsmith.backends import diagnostics
from warpsmith.backends.compiler import Compiler, Task
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case
from warpsmith.ir.dialect import first_release
from warpsmith.ir.locate import located_error

WRONG_BYTES = "wrong bytes"


def judge(tools: Toolchain, case: Case, expectation: Expectation | None = None) -> Result:
    return judge_all(tools, [(case, expectation)])[0]


def judge_all(tools: Toolchain, cases: Sequence[tuple[Case, Expectation | None]]) -> list[Result]:
    """Judges cases, with their expectations where those are already known. Raises InvalidIR."""
    built = build_all(tools, [case for case, _ in cases])
    pairs = zip(cases, built, strict=True)
    return [
        run_built(tools, case, result, known) if result.verdict is Verdict.OK else result
        for (case, known), result in pairs
    ]


def build_all(tools: Toolchain, cases: Sequence[Case], seconds: float = limits.COMPILE_SECONDS) -> list[Result]:
    """The compile-time checks alone. `ok` here means that there is valid PTX to run."""
    return validate_all(tools, cases, [compile_case(tools, case, seconds) for case in cases])


def validate_all(tools: Toolchain, cases: Sequence[Case], compiled: Sequence[Result]) -> list[Result]:
    """The results of compiling, after ptxas has read the PTX in them."""
    results = list(compiled)
    by_arch: dict[str, list[int]] = {}
    for index, (case, result) in enumerate(zip(cases, results, strict=True)):
        if result.verdict is Verdict.OK:
            by_arch.setdefault(assembler_arch(case.codegen.arch), []).append(index)
    for arch, indices in by_arch.items():
        for index, ended in zip(indices, tools.ptxas.validate([results[at].ptx for at in indices], arch), strict=True):
            if ended.status != 0:
                results[index] = _rejected(cases[index], ended, results[index].ptx)
    return results


def task_for(compiler: Compiler, case: Case, codegen: Codegen) -> Task:
    return Task(case.ir(compiler.release), case.module.triple or case.target.triple, codegen)


def verify(compiler: Compiler, case: Case) -> None:
    """Raises InvalidIR unless the compiler takes the case for valid IR."""
    ended = compiler.run(task_for(compiler, case, Codegen())._replace(goal="verify"))
    if diagnostics.rejects_input(ended):
        raise located_error(case.module, compiler.release, ended.errors)


def compile_case(tools: Toolchain, case: Case, seconds: float = limits.COMPILE_SECONDS) -> Result:
    codegen = tools.resolve(case.codegen)
    for step in case.module.instructions():
        if step.op in ("call", "atomicrmw") and first_release(name := step.callee or step.detail) > tools.release:
            return Result(Verdict.UNSUPPORTED, f"LLVM {tools.release} does not have {name}")
    ended = tools.compiler.run(task_for(tools.compiler, case, codegen)._replace(seconds=seconds))
    if ended.status is None:
        return Result(Verdict.HANG, "the compiler runs out of time or memory")
    if ended.status == 0:
        return Result(Verdict.OK, ptx=ended.output)
    if diagnostics.rejects_input(ended):
        raise located_error(case.module, tools.release, ended.errors)
    verdict = Verdict.UNSUPPORTED if diagnostics.is_declared_limit(ended) else Verdict.CRASH
    return Result(verdict, diagnostics.crash_signature(ended), ended.errors)


def _rejected(case: Case, ended: Exit, ptx: str) -> Result:
    if ended.status is None:
        return Result(Verdict.INCONCLUSIVE, "ptxas runs out of time or memory", ptx=ptx)
    if name := _unspellable_export(case):
        return Result(Verdict.UNSUPPORTED, f"@{name} must keep its name, which PTX cannot spell", ended.errors, ptx=ptx)
    verdict = Verdict.UNSUPPORTED if diagnostics.is_declared_limit(ended) else Verdict.INVALID_OUTPUT
    lines = ptx.splitlines()
    numbers = dict.fromkeys(map(int, re.findall(r", line (\d+);", ended.errors)))
    quoted = [f"line {number}: {lines[number - 1].strip()}\n" for number in numbers if number <= len(lines)]
    return Result(verdict, diagnostics.ptxas_signature(ended), ended.errors + "".join(quoted), ptx=ptx)


def _unspellable_export(case: Case) -> str | None:
    """LLVM may respell only local symbols. A legal name for any other is the front end's duty."""
    for symbol in case.module.symbols:
        if not {"internal", "private"} & set(symbol.prefix) and not re.fullmatch(
            case.target.symbol_pattern, symbol.name
        ):
            return symbol.name
    return None


def no_answer(stop: Stop) -> Result:
    where = f"at line {stop.step.line}" if stop.step and stop.step.line else ""
    return Result(Verdict.UNDEFINED if isinstance(stop, Undefined) else Verdict.INCONCLUSIVE, stop.reason, where)


def job_for(case: Case, ptx: str, expectation: Expectation) -> Job:
    pairs = zip(case.arguments, case.entry.parameters, strict=True)
    arguments = tuple(Argument(data, parameter.is_buffer) for data, parameter in pairs)
    # Both bounds are generous: they must never be what stops a correct compilation.
    stack = 1024 * (1 + expectation.call_depth) + 2 * expectation.stack
    steps = 2000 + 4 * ptx.count(";") * expectation.visits + 64 * expectation.work
    return Job(ptx, case.kernel, case.launch, arguments, stack, steps)


def run_built(tools: Toolchain, case: Case, built: Result, expectation: Expectation | None = None) -> Result:
    """The verdict on a case that has valid PTX."""
    try:
        expectation = expectation or interpret(case, tools.release)
    except Stop as stop:
        return replace(no_answer(stop), ptx=built.ptx)
    job = job_for(case, built.ptx, expectation)
    result = compare(expectation, job, tools.executor.run(job))
    if result.verdict is Verdict.WRONG_CODE:
        module, promises = without_promises(case.module)
        if promises and not judge(tools, replace(case, module=module)).verdict.is_finding:
            reason = f"it goes wrong only with promises that the reference does not check: {', '.join(promises)}"
            return replace(result, verdict=Verdict.INCONCLUSIVE, signature=reason, executor="")
        if result.executor != "emulator" and compare(expectation, job, Emulator().run(job)).verdict is Verdict.OK:
            # The PTX is right by the ISA, so this is not LLVM's: it is ptxas's, or the emulator's.
            unoptimized = compare(expectation, job, tools.executor.run(replace(job, ptxas_level=0)))
            blame = "and right at ptxas -O0" if unoptimized.verdict is Verdict.OK else "even at ptxas -O0"
            return replace(result, signature=f"{result.signature} on the GPU only, {blame}")
    return result


def wrong_bytes(expectation: Expectation, actual: Buffers) -> list[NDArray[np.intp]]:
    """For each argument, the offsets of the bytes that no correct compilation gives."""
    found = []
    for index, (expected, buffer) in enumerate(zip(expectation.buffers, actual, strict=True)):
        wrong = np.zeros(0, bool)
        if expected and buffer:
            wrong = expected.differs_from(buffer)
            if options := [
                option.differs_from(buffer) for variant in expectation.variants if (option := variant[index])
            ]:
                wrong |= np.all(options, axis=0)
        found.append(np.flatnonzero(wrong))
    return found


def compare(expectation: Expectation, job: Job, run: Execution) -> Result:
    result = Result(Verdict.OK, "", "", expectation.buffers, run.buffers, job.ptx, run.executor, run.forms)
    if run.rejection:
        return replace(result, verdict=Verdict.INVALID_OUTPUT, signature=run.rejection, executor="")
    if not run.obstacle and not run.fault and not any(map(len, wrong_bytes(expectation, run.buffers))):
        return result
    if run.executor == "emulator" and not run.obstacle and run.fault != "never ends":
        run = Emulator().run(replace(job, doubt=Doubt.GUESSES))  # It may be wrong only where the emulator had to guess.
    if run.obstacle:
        return replace(result, verdict=Verdict.INCONCLUSIVE, signature=run.obstacle, executor="")
    if run.fault:
        return replace(result, verdict=Verdict.WRONG_CODE, signature=run.fault.partition(", at `")[0], detail=run.fault)
    if not any(map(len, wrong_bytes(expectation, run.buffers))):
        reason = "the outputs differ only where the PTX ISA leaves the result open"
        return replace(result, verdict=Verdict.INCONCLUSIVE, signature=reason, executor="")
    return replace(result, verdict=Verdict.WRONG_CODE, signature=WRONG_BYTES)


def is_shared(tools: Toolchain, case: Case, result: Result) -> bool:
    """Whether the baseline, if there is one, fails in the same way. Releases word their messages differently."""
    if tools.baseline is None:
        return False
    other = judge(tools.baseline, case)
    return other.verdict is result.verdict and (
        other.signature == result.signature or tools.release != tools.baseline.release
    )
