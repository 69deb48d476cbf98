"""Compiles a case, asks each of its target's oracles in turn, and gives the verdict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from oracles.building import backend_task, build_all, compile_case, lowering, task_for, validate_all, verify
from oracles.comparison import WRONG_BYTES, wrong_bytes
from oracles.cuda.executor import Cuda
from oracles.executor import Argument, Doubt, Execution, Job
from oracles.ptx.emulator import Emulator
from oracles.reference import Expectation, Stop, Undefined, interpret
from oracles.reference.promises import without_promises
from oracles.refinement import STAGES, refine
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from oracles.vulkan.verdict import run_on_vulkan
from warpsmith.backends.engines import BROKEN_OUTPUT
from warpsmith.backends.targets import NVPTX, SPIRV
from warpsmith.case import Case

NOTHING_RUNS = "nothing runs"

__all__ = [
    "NOTHING_RUNS",
    "WRONG_BYTES",
    "build_all",
    "compare",
    "compile_case",
    "is_shared",
    "job_for",
    "judge",
    "judge_all",
    "no_answer",
    "run_built",
    "task_for",
    "validate_all",
    "verify",
    "wrong_bytes",
]


def judge(tools: Toolchain, case: Case, expectation: Expectation | None = None) -> Result:
    return judge_all(tools, [(case, expectation)])[0]


def judge_all(tools: Toolchain, cases: Sequence[tuple[Case, Expectation | None]]) -> list[Result]:
    """Judges cases, with their expectations where those are already known. Raises InvalidIR."""
    built = build_all(tools, [case for case, _ in cases])
    shared = _run_together(tools.executor, cases, built) if isinstance(tools.executor, Cuda) else {}
    return [
        run_built(tools, case, result, known, shared=shared.get(at)) if result.verdict is Verdict.OK else result
        for at, ((case, known), result) in enumerate(zip(cases, built, strict=True))
    ]


def _run_together(
    gpu: Cuda, cases: Sequence[tuple[Case, Expectation | None]], built: list[Result]
) -> dict[int, Execution]:
    jobs = {
        at: job_for(case, result.ptx, known)
        for at, ((case, known), result) in enumerate(zip(cases, built, strict=True))
        if case.target is NVPTX and known and result.verdict is Verdict.OK
    }
    ran = gpu.run_together(list(jobs.values()))
    return {at: ran[position] for position, at in enumerate(jobs) if position in ran}


def no_answer(stop: Stop) -> Result:
    where = f"at line {stop.instruction.line}" if stop.instruction and stop.instruction.line else ""
    return Result(Verdict.UNDEFINED if isinstance(stop, Undefined) else Verdict.INCONCLUSIVE, stop.reason, where)


def job_for(case: Case, ptx: str, expectation: Expectation) -> Job:
    pairs = zip(case.arguments, case.entry.parameters, strict=True)
    arguments = tuple(Argument(data, parameter.is_buffer) for data, parameter in pairs)
    # Both bounds are generous: they must never be what stops a correct compilation.
    stack = 1024 * (1 + expectation.call_depth) + 2 * expectation.stack
    steps = 2000 + 4 * ptx.count(";") * expectation.visits + 64 * expectation.work
    return Job(ptx, case.kernel, case.launch, arguments, stack, steps)


def run_built(
    tools: Toolchain,
    case: Case,
    built: Result,
    expectation: Expectation | None = None,
    last: str | None = "lowering",
    shared: Execution | None = None,
) -> Result:
    """The verdict on a case that has valid output.

    `last` is the last stage for the pass oracle to look at, if any. `shared` is its run in a module with others.
    """
    try:
        expectation = expectation or interpret(case, tools.release)
    except Stop as stop:
        opinions = [no_answer(stop)]
    else:
        opinions = []
        for opinion in _opinions(tools, case, built, expectation, last, shared):
            opinions.append(opinion)
            if opinion.verdict.is_finding:
                break
    result = _weighed(case, opinions)
    if result.verdict is Verdict.WRONG_CODE:
        module, promises = without_promises(case.module)
        if promises and not judge(tools, replace(case, module=module)).verdict.is_finding:
            reason = f"it goes wrong only with promises that the reference does not check: {', '.join(promises)}"
            result = replace(result, verdict=Verdict.INCONCLUSIVE, signature=reason, executor="")
    oracles = built.oracles + tuple(name for opinion in opinions for name in opinion.oracles)
    return replace(result, ptx=built.ptx, optimized=built.optimized, binary=built.binary, oracles=oracles)


def _opinions(
    tools: Toolchain, case: Case, built: Result, expectation: Expectation, last: str | None, shared: Execution | None
) -> Iterator[Result]:
    """The executor's, and then the pass oracle's on each stage."""
    if case.target is NVPTX:
        yield _run_ptx(tools, case, built.ptx, expectation, shared)
    elif case.target is SPIRV:
        yield run_on_vulkan(tools.vulkan, case, built.binary, expectation, tools.release)
    if last and built.optimized:
        yield refine(case, expectation, built.optimized, tools.release, "passes")
    if last == "lowering" and case.target.lowered_before and tools.compiler.takes_options and not case.skips_lowering:
        yield _lowered(tools, case, built.optimized, expectation)


def _lowered(tools: Toolchain, case: Case, optimized: str, expectation: Expectation) -> Result:
    ended = tools.compiler.run(lowering(backend_task(tools, case, optimized), tools.release))
    if BROKEN_OUTPUT in ended.errors:
        return Result(Verdict.CRASH, f"the IR is not valid {STAGES['lowering']}", ended.errors, oracles=("lowering",))
    if ended.status != 0:
        return Result(Verdict.INCONCLUSIVE, "the backend fails when it is stopped after its IR passes", ended.errors)
    return refine(case, expectation, ended.output, tools.release, "lowering")


def _weighed(case: Case, opinions: list[Result]) -> Result:
    """A finding; or else the opinion on what is nearest to the compiler's output."""
    if not opinions:
        return Result(Verdict.INCONCLUSIVE, f"{NOTHING_RUNS} {case.target.output}, and there are no --passes to check")
    deciding = opinions[0] if case.target in (NVPTX, SPIRV) and not opinions[-1].verdict.is_finding else opinions[-1]
    return replace(deciding, executor=deciding.executor or next(filter(None, (one.executor for one in opinions)), ""))


def _run_ptx(tools: Toolchain, case: Case, ptx: str, expectation: Expectation, shared: Execution | None) -> Result:
    job = job_for(case, ptx, expectation)
    result = first = compare(expectation, job, shared or tools.executor.run(job))
    if shared and first.verdict is not Verdict.OK:
        result = compare(expectation, job, tools.executor.run(job))
        if result.verdict is Verdict.OK:
            reason = f"{first.signature}, but only in a module with other kernels"
            return replace(result, verdict=Verdict.INCONCLUSIVE, signature=reason, executor="")
    is_on_gpu = result.verdict is Verdict.WRONG_CODE and result.executor != "emulator"
    if is_on_gpu and compare(expectation, job, Emulator().run(job)).verdict is Verdict.OK:
        # The PTX is right by the ISA, so this is not LLVM's: it is ptxas's, or the emulator's.
        unoptimized = compare(expectation, job, tools.executor.run(replace(job, ptxas_level=0)))
        blame = "and right at ptxas -O0" if unoptimized.verdict is Verdict.OK else "even at ptxas -O0"
        result = replace(result, signature=f"{result.signature} on the GPU only, {blame}")
    return replace(result, oracles=({"cuda": "gpu"}.get(result.executor, result.executor),) * bool(result.executor))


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
