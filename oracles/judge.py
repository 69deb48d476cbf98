"""Compiles a case, asks each of its target's oracles in turn, and gives the verdict."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache

from oracles.aliases import NOTHING_RUNS, WRONG_BYTES, compare, job_for
from oracles.building import backend_task, build_all, compile_case, lowering, task_for, validate_all, verify
from oracles.comparison import job_of, wrong_bytes
from oracles.executor import Execution
from oracles.reference import Expectation, Stop, Undefined, interpret
from oracles.reference.aliasing import aliased_parameters
from oracles.reference.promises import without_promises
from oracles.refinement import loose_intrinsic, refine
from oracles.running import Trial, executors_opinion, run_all
from oracles.symptom import Kind, Stage, Symptom
from oracles.targets import pipeline_for
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.diagnostics import abridged
from warpsmith.backends.engines import BROKEN_OUTPUT_STATUS
from warpsmith.backends.process import Exit
from warpsmith.case import Case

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
    return judge_compiled(
        tools, cases, [compile_case(tools, case, is_valid=known is not None) for case, known in cases]
    )


def judge_compiled(
    tools: Toolchain,
    cases: Sequence[tuple[Case, Expectation | None]],
    compiled: Sequence[Result],
    only_executed: Collection[int] = (),
) -> list[Result]:
    """The rest of `judge_all`, from what `compile_case` gave for each. Those at some places skip the pass oracle."""
    built = validate_all(tools, [case for case, _ in cases], compiled)
    trials = {
        at: _trial(tools, case, result, known)
        for at, ((case, known), result) in enumerate(zip(cases, built, strict=True))
        if known and result.verdict is Verdict.OK and result.ptx
    }
    runs = dict(zip(trials, run_all(tools, list(trials.values())), strict=True))
    return [
        run_built(tools, case, result, known, None if at in only_executed else Stage.LOWERING, runs.get(at))
        if result.verdict is Verdict.OK
        else result
        for at, ((case, known), result) in enumerate(zip(cases, built, strict=True))
    ]


def _trial(tools: Toolchain, case: Case, built: Result, expectation: Expectation) -> Trial:
    terminator = pipeline_for(case.target).language.terminator
    return Trial(case, job_of(case, built.artifact, expectation, tools.release, tools.device, terminator), expectation)


def no_answer(stop: Stop) -> Result:
    where = f"at line {stop.instruction.line}" if stop.instruction and stop.instruction.line else ""
    return Result(Verdict.UNDEFINED if isinstance(stop, Undefined) else Verdict.INCONCLUSIVE, stop.reason, where)


def run_built(
    tools: Toolchain,
    case: Case,
    built: Result,
    expectation: Expectation | None = None,
    last: str | None = Stage.LOWERING,
    shared: Execution | None = None,
) -> Result:
    """The verdict on a case that has valid output.

    `last` is the last stage for the pass oracle to look at, if any. `shared` is its run in a batch.
    """
    try:
        expectation = expectation or interpret(case, tools.release)
    except Stop as stop:
        return validated(tools, case, no_answer(stop), built).after(built)
    return _believed(tools, case, _weighed(tools, _trial(tools, case, built, expectation), built, last, shared), built)


def run_each(
    tools: Toolchain, inputs: Sequence[tuple[Case, Expectation]], built: Result, last: str | None = Stage.LOWERING
) -> Iterator[Result]:
    """Like `run_built`, for cases that differ only in their arguments and launches. Nothing is compiled twice."""
    lower = cache(lambda: _lower(tools, inputs[0][0], built.optimized))
    for case, expectation in inputs:
        trial = _trial(tools, case, built, expectation)
        yield _believed(tools, case, _weighed(tools, trial, built, last, None, lower), built)


def validated(tools: Toolchain, case: Case, result: Result, built: Result) -> Result:
    """After the validators that need a case's arguments. Each names itself if it had something to check."""
    for validator in tools.validators(case.target, Stage.RUN) if built.ptx else ():
        may_be_its_effect = validator.foresees_hangs and result.verdict is Verdict.WRONG_CODE
        if result.verdict in (Verdict.OK, Verdict.INCONCLUSIVE) or may_be_its_effect:
            (opinion,) = validator.validate([(case, built.artifact)])
            if opinion.verdict.is_finding:
                result = replace(opinion, expected=result.expected, executor=result.executor, oracles=result.oracles)
            elif opinion.verdict is not Verdict.OK and result.verdict is Verdict.OK:
                result = replace(result, verdict=opinion.verdict, signature=opinion.signature, actual=())
            result = replace(result, oracles=result.oracles + opinion.oracles)
    return result


def _believed(tools: Toolchain, case: Case, result: Result, built: Result) -> Result:
    result = validated(tools, case, result, built)
    if result.verdict is Verdict.WRONG_CODE and (loose := loose_intrinsic(case, tools.release)):
        reason = f"what {loose} gives depends on where the lanes of a wave meet again"
        result = replace(result.uncompared(reason), oracles=result.oracles)
    if result.verdict is Verdict.WRONG_CODE:
        module, promises = without_promises(case.module, aliased_parameters(case, tools.release))
        if promises and not judge(tools.on(result.device), replace(case, module=module)).verdict.is_finding:
            reason = f"it goes wrong only with promises that the reference does not check: {', '.join(promises)}"
            result = replace(result.uncompared(reason), oracles=result.oracles)
    if built.doubt and result.verdict is Verdict.OK:
        result = replace(result, verdict=Verdict.INCONCLUSIVE, signature=built.doubt, actual=())
    return result.after(built)


def _weighed(
    tools: Toolchain,
    trial: Trial,
    built: Result,
    last: str | None,
    run: Execution | None,
    lower: Callable[[], Exit] | None = None,
) -> Result:
    """The first finding; or else the opinion on what is nearest to the compiler's output."""
    executed = executors_opinion(tools, trial, run) if built.ptx else None
    opinions = [executed] if executed else []
    if not (executed and executed.verdict.is_finding):
        for opinion in pass_oracle(tools, trial.case, trial.expectation, built.optimized, last, lower):
            opinions.append(opinion)
            if opinion.verdict.is_finding:
                break
    if not opinions:
        reason = f"{NOTHING_RUNS} {trial.case.target.output}, and there are no --passes to check"
        return Result(Verdict.INCONCLUSIVE, reason, compile_only=True)
    deciding = executed if executed and not opinions[-1].verdict.is_finding else opinions[-1]
    executor = next(filter(None, (one.executor for one in (deciding, *opinions))), "")
    return replace(deciding, executor=executor, oracles=tuple(name for one in opinions for name in one.oracles))


def pass_oracle(
    tools: Toolchain,
    case: Case,
    expectation: Expectation,
    optimized: str,
    last: str | None = Stage.LOWERING,
    lower: Callable[[], Exit] | None = None,
) -> Iterator[Result]:
    """Its opinion on each stage. `lower` runs the backend's passes, for a caller that keeps their output."""
    stages = pipeline_for(case.target).stages
    if last and Stage.PASSES in stages and optimized:
        yield refine(case, expectation, optimized, tools.release, Stage.PASSES)
    if last == Stage.LOWERING and last in stages and tools.compiler.takes_options and not case.skips_lowering:
        yield _lowered(tools, case, lower() if lower else _lower(tools, case, optimized), expectation)


def _lower(tools: Toolchain, case: Case, optimized: str) -> Exit:
    return tools.compiler.run(lowering(backend_task(tools, case, optimized), tools.release))


def _lowered(tools: Toolchain, case: Case, ended: Exit, expectation: Expectation) -> Result:
    stage = Stage.LOWERING
    if ended.status == BROKEN_OUTPUT_STATUS:
        symptom = Symptom(Kind.ERROR, stage, stage.value, "the IR is not valid")
        return replace(Result.of(symptom, abridged(ended.errors)), oracles=(stage.value,))
    if ended.status != 0:
        reason = "the backend fails when it is stopped after its IR passes"
        return Result(Verdict.INCONCLUSIVE, reason, abridged(ended.errors))
    return refine(case, expectation, ended.output, tools.release, stage)


def is_shared(tools: Toolchain, case: Case, result: Result) -> bool:
    """Whether the baseline, if there is one, fails in the same way. Releases word their messages differently."""
    if tools.baseline is None:
        return False
    other = judge(tools.baseline.on(result.device), case)
    if tools.needs_right_baseline:
        return other.verdict is not Verdict.OK
    return other.verdict is result.verdict and (
        other.signature == result.signature or tools.release != tools.baseline.release
    )
