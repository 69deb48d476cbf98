"""Checks whether a failure is in a given pass. Finding the pass takes seconds on a large kernel, and this does not."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from fuzz.triage.dumps import EXECUTIONS, ISEL, Dump, canonical, dumps_in, spellings, steps_in
from fuzz.triage.passes import Bisection, IRState, blame_pass, may_not_merge, state_of
from fuzz.triage.problem import HANG_SECONDS
from oracles.bindings import new_merge
from oracles.building import backend_task, lowering, task_for
from oracles.judge import pass_oracle
from oracles.reference import Stop, interpret
from oracles.refinement import changed_case
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.compiler import Task
from warpsmith.backends.diagnostics import finds_broken, finds_invalid
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import Codegen
from warpsmith.case import Case
from warpsmith.ir.model import Block, Instruction

_VERIFIER = "Verify generated machine code"
_backend_passes: dict[tuple[str, Codegen], list[Dump]] = {}  # By compiler and options.


def _changes(dumps: list[Dump]) -> list[tuple[Dump, Dump]]:
    """The IR before and after each run of a pass that changed it."""
    pairs = ((a, b) for a, b in itertools.pairwise(dumps) if b.is_after and not a.is_after)
    return [(before, after) for before, after in pairs if after.ir and after.ir != before.ir]


@dataclass(frozen=True)
class PassCheck:
    tools: Toolchain
    case: Case
    result: Result

    def is_in(self, passes: Collection[str]) -> bool:
        """False if that cannot be shown."""
        if not self.tools.compiler.takes_options:
            return False
        named = [name for name in passes if name != ISEL]
        if self.result.verdict in (Verdict.CRASH, Verdict.HANG):
            running = self._names.get(self.running) or canonical(self.running) if self.running else ""
            return running in passes or (bool(named) and self._is_broken_by(named))
        if ISEL in passes and self._is_in_selection:
            return True
        return bool(named) and (self._is_changed_by(named) or self.needs(named))

    def needs(self, passes: Collection[str]) -> bool:
        """Whether the failure appears with one of these optional passes, which may only be exposing it."""
        return self.tools.compiler.takes_options and any(one.appears_with(passes) for one in self._bisections)

    def inputs_of(self, name: str) -> list[str]:
        """The IR before each run of a pass of the pipeline that changed it."""
        _, dumps = next(self._around([name]))
        return [before.ir for before, _ in _changes(dumps)]

    @cached_property
    def _is_in_the_pipeline(self) -> bool:
        return self.result.symptom is not None and self.result.symptom.stage is Stage.PASSES

    @cached_property
    def _backend(self) -> Task:
        task = backend_task(self.tools, self.case, self.result.optimized)
        return task._replace(seconds=HANG_SECONDS) if self.result.verdict is Verdict.HANG else task

    @cached_property
    def running(self) -> str:
        """LLVM's title for the backend's pass that was running, or whose machine code was being verified."""
        if self._is_in_the_pipeline or self.result.ir_stage or not self.tools.compiler.takes_options:
            return ""
        log = self.tools.compiler.run(self._backend._replace(backend_options=EXECUTIONS)).errors
        started = [step.description for step in steps_in(log) if not step.is_change]
        return next((one for one in reversed(started) if one != _VERIFIER), "")

    @property
    def _all(self) -> list[Dump]:
        """Each pass of the backend. Only a dump has both its names, so these come from compiling an empty kernel."""
        tools, case = self.tools, self.case
        if (key := (tools.compiler.name, self._backend.codegen)) not in _backend_passes:
            entry = replace(case.entry, parameters=(), blocks=(Block("entry", (Instruction("ret"),)),))
            empty = replace(case, module=replace(case.module, functions=(entry,), variables=()))
            task = task_for(tools.compiler, empty, self._backend.codegen)
            dumps = dumps_in(tools.compiler.run(task._replace(backend_options=("-print-before-all",))).errors)
            _backend_passes[key] = [dump._replace(text="") for dump in dumps]
        return _backend_passes[key]

    @property
    def _names(self) -> dict[str, str]:
        return {dump.description: dump.name for dump in self._all}

    def _around(self, passes: Collection[str]) -> Iterator[tuple[Exit, list[Dump]]]:
        """The dumps before and after these passes, in the pipeline and then in the backend."""
        tools, case, names = self.tools, self.case, ",".join(spellings(passes))
        options = (f"-print-before={names}", f"-print-after={names}", "-print-module-scope")
        if case.codegen.passes:
            task = task_for(tools.compiler, case, tools.resolve(case.codegen))
            ended = tools.compiler.run(
                task._replace(goal="optimize", pass_options=options, seconds=self._backend.seconds)
            )
            yield ended, dumps_in(ended.errors)
        if tools.has_backend(case.target) and not self._is_in_the_pipeline:
            task = self._backend._replace(backend_options=options)
            ended = tools.compiler.run(lowering(task, tools.release) if self.result.ir_stage else task)
            yield ended, dumps_in(ended.errors)

    def _is_broken_by(self, passes: Collection[str]) -> bool:
        """One of them was running when the compiler failed, left IR that is not valid, or merged bindings."""
        for ended, dumps in self._around(passes):
            if dumps and ended.status != 0 and not dumps[-1].is_after:
                return True
            if self._merges(dumps):
                return True
            if not dumps and finds_broken(ended):  # They may be passes that print nothing.
                return blame_pass(self.tools, self.case, self.result).name in passes
            changes = _changes(dumps)
            first = bisect.bisect_left(changes, True, key=lambda pair: self._is_broken(pair[1].ir))
            if first < len(changes) and not self._is_broken(changes[first][0].ir):
                return True
        return False

    def _is_broken(self, ir: str) -> bool:
        return finds_invalid(self.tools.compiler.run(Task(ir, self.case.triple, self._backend.codegen, "verify")))

    def _is_changed_by(self, passes: Collection[str]) -> bool:
        """One of them turns right IR into IR that is not, or merges a shader's bindings."""
        states: dict[str, IRState] = {}

        def is_right(dump: Dump) -> bool:
            if dump.ir not in states:
                states[dump.ir] = state_of(self.tools, self.case, changed_case(self.case, dump.ir))
            return states[dump.ir] is IRState.RIGHT

        for _, dumps in self._around(passes):
            is_wrong = self.result.verdict is Verdict.WRONG_CODE
            if is_wrong and dumps and dumps[0].ir and changed_case(self.case, dumps[0].ir) is None:
                return blame_pass(self.tools, self.case, self.result).name in passes  # It prints only a region.
            if self._merges(dumps) or (is_wrong and any(not is_right(b) and is_right(a) for a, b in _changes(dumps))):
                return True
        return False

    def _merges(self, dumps: list[Dump]) -> bool:
        for pair in _changes(dumps) if may_not_merge(self.tools, self.case) else ():
            before, after = (changed_case(self.case, dump.ir) for dump in pair)
            if before and after and new_merge(before.module, after.module):
                return True
        return False

    @cached_property
    def _bisections(self) -> list[Bisection]:
        in_pipeline = [True] if self.case.codegen.passes else []
        stages = in_pipeline + ([False] if self.tools.has_backend(self.case.target) else [])
        return [Bisection(self.tools, self.case, self.result, one, {} if one else self._names) for one in stages]

    @cached_property
    def _is_in_selection(self) -> bool:
        """Or in what comes after it: no pass on IR is shown to have changed the kernel's meaning."""
        if self.result.ir_stage or self._is_in_the_pipeline:
            return False
        if self.result.verdict is not Verdict.WRONG_CODE:
            return not self._bisections[-1].needs_more_than(
                {ISEL, *(one.name for one in self._all if not one.is_machine_code)}
            )
        try:
            expectation = interpret(self.case, self.tools.release)
        except Stop:
            return False
        case = replace(self.case, skips_lowering=False)
        return not any(
            one.verdict.is_finding for one in pass_oracle(self.tools, case, expectation, self.result.optimized)
        )
