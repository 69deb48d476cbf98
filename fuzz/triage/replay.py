"""Runs the repros of listed bugs, to see which of them a compiler has."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from fuzz.queries.elements import Index
from fuzz.triage.bugs import Bug
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.problem import HANG_SECONDS
from oracles.judge import build_all, run_built, task_for, verify
from oracles.reference import interpret
from oracles.refinement import changed_case, refine
from oracles.subject import with_any_arguments
from oracles.symptom import Stage
from oracles.toolchain import Setup, Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import DEFAULT_TARGET, Codegen, Target, target_of
from warpsmith.builds.finished import is_of_a_release
from warpsmith.case import Case
from warpsmith.errors import InvalidIR, UserError
from warpsmith.files import read_text
from warpsmith.source import saved_subject

_LACKING = "these tools lack its options"
_TRIPLE = re.compile(r'^target triple = "(.*)"', re.MULTILINE)
_PACKAGED = re.compile(r"llvmlite|triton|nvvm|llvm:\d+")  # These names cannot stand for a patched build.


@dataclass
class Replay:
    """What the listed bugs do on a compiler. Only the active ones suppress anything."""

    active: list[Bug] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    unconfirmed: dict[str, str] = field(default_factory=dict)  # With what happened instead.

    def as_json(self) -> dict[str, Any]:
        return {"active": [bug.name for bug in self.active], "fixed": self.fixed, "unconfirmed": self.unconfirmed}


def replay(tools: Toolchain, bugs: Sequence[Bug], target: Target = DEFAULT_TARGET) -> Replay:
    """Runs the repros for a target. On the emulator, since every fault on a GPU costs a context."""
    found = _replay(tools, bugs, target)
    present = {bug.finding for bug in found.active}  # In some shape.
    quiet = {bug.name for bug in bugs if bug.name in present or not bug.is_claimed_for(tools.compiler)}
    unconfirmed = {name: reason for name, reason in found.unconfirmed.items() if name not in quiet}
    return Replay(found.active, [name for name in found.fixed if name not in quiet], unconfirmed)


def _replay(tools: Toolchain, bugs: Sequence[Bug], target: Target) -> Replay:
    try:
        return _replay_together(tools, bugs, target)
    except InvalidIR as error:
        if len(bugs) == 1:
            return Replay(unconfirmed={bugs[0].name: f"this compiler does not read its repro: {error}"})
    first, second = _replay(tools, bugs[: len(bugs) // 2], target), _replay(tools, bugs[len(bugs) // 2 :], target)
    return Replay(first.active + second.active, first.fixed + second.fixed, first.unconfirmed | second.unconfirmed)


def _nearest_options(tools: Toolchain, case: Case) -> Codegen | None:
    """The repro's own. For tools that lack them, such as NVVM, the first architecture that they have."""
    others = (replace(case.codegen, arch=arch, ptx=None) for arch in case.target.architectures)
    return next(filter(tools.accepts, itertools.chain([case.codegen], others)), None)


def repro_case(tools: Toolchain, bug: Bug, target: Target) -> tuple[Case, bool] | None:
    """With whether it has its own options, or the nearest that the tools have. None if it is for another target."""
    try:
        text = read_text(bug.repro)
        if (triple := _TRIPLE.search(text)) and target_of(triple[1]) is not target and not bug.every_target:
            return None
        subject = saved_subject(text)
    except UserError as error:
        raise UserError(f"{bug.repro}, the repro of the known bug {bug.name}: {error}") from None
    if subject.case.target is not target and not bug.every_target:
        return None
    codegen = _nearest_options(tools, subject.case) or subject.case.codegen
    moved = replace(subject, case=replace(subject.case, codegen=codegen))
    if subject.flags.arguments is None:  # They are made up by running the reference, which needs valid IR.
        verify(tools.compiler, moved.case)
    return with_any_arguments(moved, tools.release), codegen == subject.case.codegen


def _is_recorded_on(tools: Toolchain, bug: Bug) -> bool:
    """An entry that names no build was recorded on the compiler that it was found on."""
    recorded, name = bug.recorded_on or (bug.found_on or Setup.compiler,), tools.compiler.name
    recorded += (bug.found_on,)
    names = {name, f"llc-{tools.release}"} if is_of_a_release(name) else {name} if _PACKAGED.fullmatch(name) else set()
    return tools.setup.is_plain and not {*names, tools.identity}.isdisjoint(recorded)


def _has_shape(bug: Bug, case: Case, result: Result, release: int) -> bool:
    """Before its passes, or after them."""
    if bug.matching(Index(case, release)):
        return True
    optimized = changed_case(case, result.optimized) if result.optimized else None
    return optimized is not None and bool(bug.matching(Index(optimized, release)))


def _replay_together(tools: Toolchain, bugs: Sequence[Bug], target: Target) -> Replay:
    found, cases, moved, results = Replay(), dict[Bug, Case](), set[Bug](), dict[Bug, Result]()
    for bug in bugs:
        if (tools.has_hardware(target) or not bug.needs_gpu) and (repro := repro_case(tools, bug, target)):
            case, has_own_options = repro
            if tools.accepts(case.codegen):
                cases[bug] = case
                moved |= set() if has_own_options else {bug}
            elif bug.every_target and not tools.has_backend(case.target) and tools.compiler.takes_options:
                results[bug] = _after_passes_alone(tools, case)
                cases[bug] = case
            else:
                found.unconfirmed[bug.name] = _LACKING
    # A repro is small, so one that hangs need not be given the full time.
    unbuilt = [bug for bug in cases if bug not in results]
    results |= zip(unbuilt, build_all(tools, [cases[bug] for bug in unbuilt], HANG_SECONDS), strict=True)
    for bug, case in cases.items():
        result = results[bug]
        if result.verdict is Verdict.OK and bug in unbuilt:
            result = run_built(tools if bug.needs_gpu else tools.emulated(), case, result)
        # A variant may borrow its repro, which then only says whether the compiler has the bug.
        has_shape = bool(bug.variant_of) or _has_shape(bug, case, result, tools.release)
        if bug in moved and not (bug.explains(result) and has_shape):
            found.unconfirmed[bug.name] = _LACKING
        elif bug.explains(result) and not has_shape:
            found.unconfirmed[bug.name] = "its repro does not match it"
        elif bug.explains(result):
            fingerprint = Fingerprint.of(case, result, None)
            found.active.append(replace(bug, fingerprint=fingerprint, is_recorded_here=_is_recorded_on(tools, bug)))
        elif result.verdict is Verdict.OK and (not bug.needs_gpu or _ran_on_hardware(tools, target, result)):
            found.fixed.append(bug.name)
        else:
            found.unconfirmed[bug.name] = f"{result.verdict}: {result.signature or 'this GPU cannot run it'}"
    return found


def _after_passes_alone(tools: Toolchain, case: Case) -> Result:
    """A bug of the middle end shows on a build without its repro's backend, unless it needs that one's costs."""
    ended = tools.compiler.run(task_for(tools.compiler, case, case.codegen)._replace(goal="optimize"))
    result = refine(case, interpret(case, tools.release), ended.output, tools.release, Stage.PASSES)
    return result if result.verdict.is_finding else Result(Verdict.INCONCLUSIVE, _LACKING)


def _ran_on_hardware(tools: Toolchain, target: Target, result: Result) -> bool:
    return any(executor.is_hardware and executor.name == result.executor for executor in tools.executors(target))


def still_failing(tools: Toolchain, bugs: Sequence[Bug], target: Target = DEFAULT_TARGET) -> list[Bug]:
    return replay(tools, bugs, target).active
