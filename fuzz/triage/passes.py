"""Finds the pass to blame, from the IR between passes and with `-opt-bisect-limit`."""

from __future__ import annotations

import bisect
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import takewhile

from fuzz.triage.dumps import EXECUTIONS, ISEL, PRINT_ALL, Dump, canonical, dumps_in, steps_in
from fuzz.triage.problem import HANG_SECONDS
from fuzz.triage.symptoms import SymptomClass
from oracles.bindings import new_merge
from oracles.building import lowering, output_of, task_for, validate_all
from oracles.comparison import wrong_bytes
from oracles.judge import run_built
from oracles.reference import Indeterminate, Undefined, interpret
from oracles.refinement import changed_case, refine
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.compiler import Task
from warpsmith.backends.diagnostics import finds_broken, finds_invalid
from warpsmith.backends.engines import BROKEN_OUTPUT_STATUS
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import DXIL
from warpsmith.case import Case

_QUICKLY_PRINTED = 4 << 20  # Characters of dumps. With more, the time may have run out in any pass.
_RUNNING = re.compile(r"^BISECT: running pass \((\d+)\) (.*?)(?: on |$)", re.MULTILINE)


@dataclass(frozen=True)
class Blame:
    name: str | None  # None if no one pass is to blame, or it is instruction selection.
    how: str
    is_selection: bool = False

    @property
    def culprit(self) -> str:
        """As a list names it. Empty if it is not known."""
        return self.name or (ISEL if self.is_selection else "")


_SELECTION = Blame(None, "it can only be narrowed to instruction selection, or to what comes after it", True)


class IRState(StrEnum):
    """Of IR that a pass has left."""

    RIGHT = "right"
    WRONG = "wrong"
    UNDEFINED = "undefined"
    VAGUE = "vague"  # It leaves bits open that were known.
    UNREADABLE = "unreadable"


def blame_pass(tools: Toolchain, case: Case, result: Result) -> Blame:
    """For a case with this finding. The pipeline is asked first if the failure needs it."""
    if not tools.compiler.takes_options:
        return Blame(None, f"{tools.compiler.name} does not show its passes")
    if result.is_hardware_only:
        return Blame(None, f"the {case.target.output} is right")
    tools = tools.emulated().on(result.device)
    task = task_for(tools.compiler, case, tools.resolve(case.codegen))
    seconds = 2 * HANG_SECONDS if result.verdict is Verdict.HANG else task.seconds
    if case.codegen.passes:
        ended = tools.compiler.run(task._replace(goal="optimize", pass_options=PRINT_ALL, seconds=seconds))
        is_wrong = result.verdict is Verdict.WRONG_CODE
        culprit, suspect = _wrong_after(tools, case, ended.errors) if is_wrong else (None, None)
        if ended.status != 0 or culprit:
            return culprit or _first_to_break(tools, task, ended, ended.status == 1) or _last_started(ended)
        if may_not_merge(tools, case) and (merger := _first_to_merge(case, dumps_in(ended.errors))):
            return merger
        if result.ir_stage is Stage.PASSES and is_wrong:
            return suspect or Blame(None, "the pipeline's output is already wrong")
        if (optimized := changed_case(case, tools.compiler.run(task._replace(goal="optimize")).output)) is not None:
            if result.verdict is Verdict.WRONG_CODE and state_of(tools, case, optimized) in (
                IRState.WRONG,
                IRState.UNDEFINED,
            ):
                return Bisection(tools, case, result, in_pipeline=True).first() or Blame(
                    None, "the pipeline's output is already wrong"
                )
            # A pass that leaves the result open is to blame if the failure also comes and goes with it.
            needed = Bisection(tools, case, result, in_pipeline=True).first() if suspect and suspect.name else None
            if suspect and needed and needed.name == suspect.name:
                return suspect
            task = task_for(tools.compiler, optimized, replace(task.codegen, passes=""))
    if not tools.has_backend(case.target):
        return Blame(None, "no pass shows what it does to the IR")
    task = task._replace(backend_options=PRINT_ALL, seconds=seconds)
    ended = tools.compiler.run(lowering(task, tools.release) if result.ir_stage else task)
    if result.verdict in (Verdict.CRASH, Verdict.HANG):
        return _first_to_break(tools, task, ended) or _last_started(ended)
    certain, likely = _wrong_after(tools, case, ended.errors) if result.verdict is Verdict.WRONG_CODE else (None, None)
    if certain or result.ir_stage:
        return certain or likely or Blame(None, "no pass shows what it does to the IR")
    dumps = dumps_in(ended.errors)
    found = Bisection(tools, case, result, False, {dump.description: dump.name for dump in dumps}).first()
    on_ir = {dump.name for dump in dumps if dump.ir}
    if found and found.name != ISEL and (found.name not in on_ir or (likely and likely.name in (found.name, None))):
        return found
    # A pass whose output is still right has only set the backend up to fail.
    if likely:
        return (
            likely if likely.name else Blame(None, "a pass that always runs leaves IR that the reference cannot read")
        )
    return _SELECTION


def may_not_merge(tools: Toolchain, case: Case) -> bool:
    """Whether a pass is at fault for bringing bindings together. A DirectX backend that is at hand must undo that."""
    return case.target.is_shader and not (case.target is DXIL and tools.has_backend(DXIL))


def _first_to_merge(case: Case, dumps: list[Dump]) -> Blame | None:
    """The pass after which an access leads back to several bindings for good."""
    culprit: Blame | None = None
    text = ""
    for dump in dumps:
        if dump.ir != text:
            text, changed = dump.ir, changed_case(case, dump.ir)
            merge = changed and new_merge(case.module, changed.module)
            culprit = (culprit or Blame(dump.name, f"after it, {merge}")) if merge else None
    return culprit


def _first_to_break(tools: Toolchain, task: Task, ended: Exit, is_suspect: bool = False) -> Blame | None:
    """The verifier runs only now and then, so the pass that it catches is an earlier one."""
    if not is_suspect and ended.status != BROKEN_OUTPUT_STATUS and not finds_broken(ended):
        return None
    dumps = [dump for dump in dumps_in(ended.errors)[:-1] if dump.ir]

    def is_broken(dump: Dump) -> bool:
        return finds_invalid(tools.compiler.run(Task(dump.ir, task.triple, task.codegen, "verify")))

    first = bisect.bisect_left(dumps, True, key=is_broken)
    if first == len(dumps):
        return None
    name = dumps[first].name if dumps[first].is_after else _silent_before(tools, task, dumps[: first + 1])
    return Blame(name, "it leaves IR that is not valid" if name else "a pass that prints nothing leaves invalid IR")


def _silent_before(tools: Toolchain, task: Task, dumps: list[Dump]) -> str | None:
    """The one pass that changed the IR just before the last of these. A pass that is not registered has no dump."""
    *earlier, last = dumps
    runs_before = sum(not dump.is_after and dump.description == last.description for dump in earlier)
    log = tools.compiler.run(task._replace(backend_options=EXECUTIONS)).errors
    printing, silent = {dump.description for dump in dumps}, list[str]()
    for step in steps_in(log):
        if step.description not in printing:
            silent += [step.description] if step.is_change and "Pass Manager" not in step.description else []
        elif step.description == last.description and not step.is_change and (runs_before := runs_before - 1) < 0:
            return canonical(silent[0]) if len(silent) == 1 else None
        else:
            silent = []
    return None


def _last_started(ended: Exit) -> Blame:
    dumps = [dump for dump in dumps_in(ended.errors) if dump.name != "machineverifier"]
    is_stuck = bool(dumps) and not dumps[-1].is_after and len(ended.errors) < _QUICKLY_PRINTED
    if not dumps or (ended.status is None and not is_stuck):
        return Blame(None, "the compiler ended without saying which pass was running")
    if broken := next(
        (dump for dump in dumps if dump.is_after and re.search("<null operand!>|<badref>", dump.ir)), None
    ):
        return Blame(broken.name, "it leaves IR that is not valid")
    if "Bad machine code" in ended.errors:
        is_selection = dumps[-1].name == ISEL
        return Blame(
            None if is_selection else dumps[-1].name, "the machine verifier rejects what it leaves", is_selection
        )
    if dumps[-1].name == ISEL and not dumps[-1].is_after:
        return Blame(None, "it can only be narrowed to instruction selection", True)
    if dumps[-1].is_after:
        return Blame(None, "it fails outside any pass on IR or machine code, which leaves the printing of its output")
    return Blame(dumps[-1].name, "it was running when the compiler failed")


def state_of(tools: Toolchain, original: Case, changed: Case | None) -> IRState:
    try:
        if changed is None:
            return IRState.UNREADABLE
        expected, actual = interpret(original, tools.release), interpret(changed, tools.release).buffers
    except Undefined:
        return IRState.UNDEFINED
    except Indeterminate:
        return IRState.UNREADABLE
    if any(map(len, wrong_bytes(expected, actual))):
        return IRState.WRONG
    pairs = zip(expected.buffers, actual, strict=True)
    return (
        IRState.VAGUE if any((new.unknown & ~old.unknown).any() for old, new in pairs if old and new) else IRState.RIGHT
    )


def _wrong_after(tools: Toolchain, case: Case, errors: str) -> tuple[Blame | None, Blame | None]:
    """The pass that turns right IR into wrong IR; and failing that, the one after which it is not surely right."""
    previous, text, likely = IRState.RIGHT, "", None
    unread: set[str] = set()  # The passes since the IR could last be read. One on regions prints only a part of it.
    for dump in takewhile(lambda one: one.name != case.target.first_of_selection, dumps_in(errors)):
        if dump.ir and dump.ir != text:
            text, state = dump.ir, state_of(tools, case, changed_case(case, dump.ir))
            if state != IRState.RIGHT and previous == IRState.RIGHT:
                # A change that shows before a pass was made by one that prints nothing.
                name = dump.name if dump.is_after and state != IRState.UNREADABLE else None
                likely, unread = Blame(name, f"the IR is right before it and {state} after it"), {dump.name}
                if name and state == IRState.WRONG:
                    return likely, None
            elif previous == IRState.UNREADABLE and likely and not likely.name and state != IRState.RIGHT:
                unread |= {dump.name} if dump.is_after or state == IRState.UNREADABLE else set()
                if state != IRState.UNREADABLE and len(unread) == 1:
                    likely = Blame(min(unread), f"the IR is right before it and {state} after it")
            previous = state
    return None, None if previous == IRState.RIGHT else likely


@dataclass
class Bisection:
    """Runs only the first few optional passes of the pipeline or of the backend."""

    tools: Toolchain
    case: Case
    result: Result
    in_pipeline: bool
    names: dict[str, str] = field(default_factory=dict)  # By description.

    def _limited(self, limit: int) -> Exit:
        task = task_for(self.tools.compiler, self.case, self.tools.resolve(self.case.codegen))
        task = task._replace(seconds=HANG_SECONDS) if self.result.verdict is Verdict.HANG else task
        if self.result.ir_stage:
            is_lowered = self.result.ir_stage is Stage.LOWERING
            task = lowering(task, self.tools.release) if is_lowered else task._replace(goal="optimize")
        option = (f"-opt-bisect-limit={limit}",)
        return self.tools.compiler.run(
            task._replace(pass_options=option)
            if self.in_pipeline
            else task._replace(backend_options=task.backend_options + option)
        )

    @cached_property
    def _passes(self) -> list[str]:
        return [self.names.get(one) or canonical(one) for _, one in _RUNNING.findall(self._limited(-1).errors)]

    def _fails(self, limit: int) -> bool:
        tools, case, verdict = self.tools, self.case, self.result.verdict
        ended = self._limited(limit)
        if ended.status != 0 or verdict in (Verdict.CRASH, Verdict.HANG):
            return ended.status != 0 and verdict in (Verdict.CRASH, Verdict.HANG)
        if stage := self.result.ir_stage:
            return refine(case, interpret(case, tools.release), ended.output, tools.release, stage).verdict is verdict
        built = output_of(case, ended)
        if verdict is Verdict.WRONG_CODE:
            return run_built(tools, case, built, last=None).verdict is verdict
        return SymptomClass.of(validate_all(tools, [case], [built])[0]) == SymptomClass.of(self.result)

    def first(self) -> Blame | None:
        """The first pass with which the failure appears, or None if it is there without any."""
        if not self._passes or self._fails(0):
            return None
        first = bisect.bisect_left(range(1, len(self._passes)), True, key=self._fails)
        return Blame(self._passes[first], f"the failure appears at -opt-bisect-limit={first + 1}")

    def appears_with(self, names: Collection[str]) -> bool:
        runs = [at for at, name in enumerate(self._passes) if name in names]
        first = bisect.bisect_left(runs, True, key=lambda at: self._fails(at + 1))
        return first < len(runs) and not self._fails(runs[first])

    def needs_more_than(self, names: Collection[str]) -> bool:
        """Whether it takes a pass that runs after the last of these."""
        runs = [at for at, one in enumerate(self._passes) if one in names]
        return not self._fails(runs[-1] + 1 if runs else 0)
