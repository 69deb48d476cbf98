"""Holds a run to what the reference expects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from oracles.artifact import Artifact
from oracles.buffers import Buffers
from oracles.executor import Argument, Execution, Job
from oracles.printing import misprint
from oracles.reference import Expectation
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import Target
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST
from warpsmith.ir.handles import byte_buffer
from warpsmith.ir.model import Parameter
from warpsmith.ir.resources import handle_types
from warpsmith.ir.types import space_of


def _space(parameter: Parameter, target: Target) -> str:
    if not parameter.is_buffer or space_of(parameter.type) in target.one_memory:
        return "global"
    return {target.shared_space: "shared", target.constant_space: "const"}.get(space_of(parameter.type), "global")


def arguments_of(case: Case) -> tuple[Argument, ...]:
    count, links = len(case.slots if case.target.is_shader else case.entry.parameters), defaultdict(list)
    for link in case.links:
        links[link.argument].append((link.offset, link.target))
    pairs = enumerate(zip(case.arguments, case.parameters, strict=True))
    return tuple(
        Argument(data, one.is_buffer, tuple(links[at]), at < count, _space(one, case.target))
        for at, (data, one) in pairs
    )


def job_of(
    case: Case,
    artifact: Artifact,
    expectation: Expectation,
    release: int = NEWEST,
    device: str = "",
    terminator: str = ";",
) -> Job:
    """`terminator` ends each instruction of the artifact."""
    arguments = arguments_of(case)
    # Both bounds are generous: they must never be what stops a correct compilation.
    stack = 1024 * (1 + expectation.call_depth) + 2 * expectation.stack
    size = artifact.text.count(terminator)
    steps = 2000 + 4 * size * expectation.visits + 64 * expectation.work
    job = Job(artifact, case.kernel, case.launch, arguments, stack, steps, release=release, device=device)
    if not case.slots:
        return job
    types, unused = handle_types(case.module), byte_buffer(case.target.shader_prefix)
    handles = tuple(types.get(slot.binding, unused) for slot in case.slots)
    return replace(job, slots=case.slots, handles=handles, barriers=expectation.barriers)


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


def _misprint(expectation: Expectation, run: Execution) -> str:
    return "" if run.printed is None else misprint(expectation.printed, run.printed)


def _is_right(expectation: Expectation, run: Execution) -> bool:
    return not (run.fault or _misprint(expectation, run) or any(map(len, wrong_bytes(expectation, run.buffers))))


def _new_poison(expectation: Expectation, run: Execution, parameters: Sequence[Parameter]) -> str:
    for parameter, before, poison in zip(parameters, expectation.buffers, run.poison, strict=False):
        if before and poison is not None and len(lost := np.flatnonzero(poison & (before.unknown == 0))):
            return f"Byte {lost[0]} of %{parameter.name} was {before.data[lost[0]]:02x}, and is now poison."
    return ""


def compared(
    expectation: Expectation,
    run: Execution,
    stage: Stage,
    oracle: str,
    parameters: Sequence[Parameter] = (),
    confirm: Callable[[Execution], Execution] | None = None,
) -> Result:
    """`confirm` gives the run again with its guesses left unknown, and is called only if it is wrong."""
    if run.others:
        run = next((one for one in (run, *run.others) if not _is_right(expectation, one)), run)
    result = Result(
        Verdict.OK,
        expected=expectation.buffers,
        actual=run.buffers,
        executor=run.executor,
        forms=run.forms,
        oracles=(oracle,),
        device=run.device,
    )
    if run.rejection:
        symptom = Symptom(run.kind or Kind.BROKEN_RULE, stage, run.rejected_by or oracle, run.rejection)
        return result.uncompared("").failing(symptom, run.detail)
    if not run.obstacle and _is_right(expectation, run):
        if lost := _new_poison(expectation, run, parameters):
            return result.failing(Symptom(Kind.POISON, stage, oracle, Kind.POISON.value), lost)
        is_unheard = expectation.printed and run.printed is None
        return result.uncompared(f"{run.executor} does not see what the kernel prints") if is_unheard else result
    if confirm and not run.obstacle:
        run = confirm(run)
    if run.obstacle:
        return result.uncompared(run.obstacle)
    if run.fault:
        return result.failing(Symptom(run.kind or Kind.FAULT, stage, oracle, run.fault), run.detail or run.fault)
    if _is_right(expectation, run):
        return result.uncompared("the outputs differ only where the ISA leaves the result open")
    if not any(map(len, wrong_bytes(expectation, run.buffers))):
        return result.failing(Symptom(Kind.FAULT, stage, oracle, "prints something else"), _misprint(expectation, run))
    return result.failing(Symptom(Kind.WRONG_BYTES, stage, oracle, Kind.WRONG_BYTES.value))
