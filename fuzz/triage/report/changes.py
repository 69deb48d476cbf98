"""What the blamed pass did to the IR, as the lines before it and after it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from fuzz.triage.dumps import PRINT_ALL, dumps_in
from fuzz.triage.report.excerpt import cut
from oracles.bindings import new_merge
from oracles.building import backend_task, lowering, task_for
from oracles.reference import Expectation
from oracles.refinement import changed_case, refine
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_NOISE = re.compile(r"\s*($|[;#!]|source_filename|target |attributes |declare )")
_END = re.compile(r"(?m)^(?:PLEASE submit|LLVM ERROR|# End machine code|attributes #)")
_MOST_LINES = 24
_MOST_TRIED = 12


class Change(NamedTuple):
    title: str  # Of the pass, as LLVM prints it.
    name: str
    before: str
    after: str

    def diff(self) -> str:
        lines = difflib.unified_diff(_code(self.before), _code(self.after), n=1, lineterm="")
        rows = [" ..." if line.startswith("@@") else line for line in lines][3:]
        return "\n".join(cut(rows, _MOST_LINES))


def _code(dump: str) -> list[str]:
    """Without comments, and without the numbers of attribute groups, which shift."""
    lines = _END.split(dump, maxsplit=1)[0].splitlines()
    return [re.sub(r"\s+; preds.*| #\d+", "", line) for line in lines if not _NOISE.match(line)]


def _changes(errors: str) -> Iterator[Change]:
    """A pass that was running when the compiler died has no text after it."""
    before: dict[str, str] = {}
    dumps = dumps_in(errors)
    for dump in dumps:
        if not dump.is_after:
            before[dump.description] = dump.text
        elif dump.description in before and _code(before[dump.description]) != _code(dump.text):
            yield Change(dump.description, dump.name, before[dump.description], dump.text)
    if dumps and not dumps[-1].is_after:
        yield Change(dumps[-1].description, dumps[-1].name, dumps[-1].text, "")


def _merges(case: Case, ir: str) -> bool:
    changed = changed_case(case, ir)
    return bool(changed and new_merge(case.module, changed.module))


def change_by(
    tools: Toolchain, case: Case, result: Result, name: str, expectation: Expectation | None
) -> Change | None:
    """The run of the pass after which the reference finds the IR wrong, or else its only run that changes the IR."""
    changes: list[Change] = []
    if case.codegen.passes:
        task = task_for(tools.compiler, case, tools.resolve(case.codegen))
        changes += _changes(tools.compiler.run(task._replace(goal="optimize", pass_options=PRINT_ALL)).errors)
    is_of_passes = result.symptom and result.symptom.stage is Stage.PASSES
    if tools.has_backend(case.target) and not is_of_passes:
        task = backend_task(tools, case, result.optimized)._replace(backend_options=PRINT_ALL)
        changes += _changes(tools.compiler.run(lowering(task, tools.release) if result.ir_stage else task).errors)
    named = [one for one in changes if one.name == name]
    if not all(one.after for one in named):
        return None
    if len(named) == 1:
        return named[0]

    if case.target.is_shader and result.verdict is not Verdict.WRONG_CODE:
        return next((one for one in named[::-1] if _merges(case, one.after) and not _merges(case, one.before)), None)

    def verdict(ir: str) -> Verdict:
        assert expectation
        return refine(case, expectation, ir, tools.release, Stage.PASSES).verdict

    is_wrong = expectation and result.verdict is Verdict.WRONG_CODE
    tried = (named or changes)[:_MOST_TRIED] if is_wrong else []  # LLVM's title for a pass need not be like its name.
    return next((one for one in tried if verdict(one.after).is_finding and verdict(one.before) is Verdict.OK), None)
