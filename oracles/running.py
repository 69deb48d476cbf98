"""Runs valid output on its target's executors, and asks a second one who is to blame for a wrong result."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from oracles.comparison import compared, wrong_bytes
from oracles.executor import Doubt, Execution, Executor, Job
from oracles.reference import Expectation
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case


class Trial(NamedTuple):
    case: Case
    job: Job
    expectation: Expectation

    def on(self, executor: Executor, run: Execution | None = None) -> Result:
        """The verdict on a run, or on a new one."""
        first, oracle = run or executor.run(self.job), executor.oracle or executor.name
        parameters = self.case.parameters
        return compared(self.expectation, first, Stage.RUN, oracle, parameters, partial(executor.confirm, self.job))


def _executor_for(tools: Toolchain, trial: Trial) -> Executor | None:
    takers = (one for one in tools.executors(trial.case.target) if one.takes(trial.job))
    return next((one for one in takers if not (one.is_hardware and _may_hang(tools, trial))), None)


def _may_hang(tools: Toolchain, trial: Trial) -> bool:
    """A hang holds a GPU for seconds, and says less than the validator that foresees it."""
    foreseeing = (one for one in tools.validators(trial.case.target, Stage.RUN) if one.foresees_hangs)
    return any(one.validate([(trial.case, trial.job.artifact)])[0].verdict.is_finding for one in foreseeing)


def run_all(tools: Toolchain, trials: Sequence[Trial]) -> list[Execution | None]:
    """Each executor gets its jobs in one batch. None stands for a job that no executor takes."""
    batches: dict[Executor, list[int]] = defaultdict(list)
    for at, trial in enumerate(trials):
        if executor := _executor_for(tools, trial):
            batches[executor].append(at)
    runs: dict[int, Execution] = {}
    for executor, indices in batches.items():
        runs.update(zip(indices, executor.run_batch([trials[at].job for at in indices]), strict=True))
    return [runs.get(at) for at in range(len(trials))]


def executors_opinion(tools: Toolchain, trial: Trial, run: Execution | None = None) -> Result | None:
    """None if the target has no executor for it. `run` is its run in a batch, if it has had one."""
    target = trial.case.target
    if not (executor := _executor_for(tools, trial)):
        # Hardware is often absent. Anything else can be installed, and without it nothing is checked.
        lacks = [tools.roster.lack(kind) for kind in tools.roster.allowed(target, tools.choice) if not kind.is_hardware]
        lack = next(filter(None, lacks), None)
        return Result(Verdict.INCONCLUSIVE, lack, expected=trial.expectation.buffers) if lack else None
    result = trial.on(executor, run)
    trial = trial._replace(job=replace(trial.job, device=result.device))
    if run and run.is_shared and result.verdict is not Verdict.OK:
        shared, result = result, trial.on(executor)
        if result.verdict is Verdict.OK:
            return result.uncompared(f"{shared.signature}, but only in a module with other kernels")
    is_unassembled = result.verdict is Verdict.INVALID_OUTPUT and executor.assembler
    if (result.verdict is Verdict.WRONG_CODE and not executor.is_model()) or is_unassembled:
        return _with_second_opinion(trial, executor, result, tools.roster.witness(target))
    return result


def _with_second_opinion(trial: Trial, executor: Executor, result: Result, witness: Executor | None) -> Result:
    """A driver or an assembler is itself a compiler. A model says whether the fault is already in LLVM's output."""
    second = trial.on(witness) if witness else Result(Verdict.INCONCLUSIVE, "no model of it is here")
    if executor.needs_witness and second.verdict is Verdict.WRONG_CODE:
        return replace(result, detail=second.detail)
    if executor.needs_witness:
        cause = second.signature or f"the {trial.case.target.output} itself is not wrong"
        reason = f"{executor.title or executor.name} gives other bytes, but {cause}"
        return replace(result.uncompared(reason), oracles=result.oracles)
    if not witness or second.verdict is not Verdict.OK or not result.symptom or _was_lucky(trial, witness, result):
        return result
    symptom = replace(result.symptom, is_hardware_only=True)
    if executor.assembler:
        unoptimized = trial._replace(job=replace(trial.job, ptxas_level=0)).on(executor)
        if unoptimized.verdict in (Verdict.OK, result.verdict):
            symptom = replace(symptom, assembler=executor.assembler, needs_optimizing=unoptimized.verdict is Verdict.OK)
    return result.failing(symptom, result.detail)


def _was_lucky(trial: Trial, witness: Executor, wrong: Result) -> bool:
    """Whether the model was right only by chance: at each wrong byte, the output gives what the ISA leaves open."""
    if not wrong.actual or not (doubting := witness.run(replace(trial.job, doubt=Doubt.EVERYTHING))).buffers:
        return False
    pairs = zip(doubting.buffers, wrong_bytes(trial.expectation, wrong.actual), strict=True)
    return all(buffer.unknown[offsets].all() for buffer, offsets in pairs if buffer)
