"""What the blamed pass did to the IR, as the lines before it and after it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator
from typing import NamedTuple

from fuzz.triage.report.excerpt import cut
from oracles.bindings import new_merge
from oracles.building import backend_task, lowering, task_for
from oracles.reference import Expectation
from oracles.refinement import changed_case, refine
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_HEADER = re.compile(r"(?m)^[;# ]*\*\*\* IR Dump (Before|After) (.*?)(?: \(([\w-]+)\))?(?: on .*?)? \*\*\*.*\n")
_PRINT = ("-print-before-all", "-print-after-all", "-print-module-scope")
_NOISE = re.compile(r"\s*($|[;#!]|source_filename|target |attributes |declare )")
_END = re.compile(r"(?m)^(?:PLEASE submit|LLVM ERROR|# End machine code|attributes #)")
_MOST_LINES = 24
_MOST_TRIED = 12


class Change(NamedTuple):
    title: str  # Of the pass, as LLVM prints it.
    argument: str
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
    headers = list(_HEADER.finditer(errors))
    ends = [header.start() for header in headers[1:]] + [len(errors)]
    before: dict[str, str] = {}
    for header, end in zip(headers, ends, strict=False):
        when, title, argument = header.groups("")
        text = errors[header.end() : end]
        if when == "Before":
            before[title] = text
        elif title in before and _code(before[title]) != _code(text):
            yield Change(title, argument, before[title], text)
    if headers and headers[-1][1] == "Before":
        yield Change(headers[-1][2], headers[-1][3] or "", before[headers[-1][2]], "")


def _letters(name: str) -> str:
    return re.sub(r"<.*|Pass$|[\W_]", "", name).lower()


def running_pass(tools: Toolchain, case: Case, result: Result) -> str:
    """LLVM's title for the backend's pass that a crash is in, for a compiler that does not say so itself."""
    if not tools.compiler.takes_options or not tools.has_backend(case.target):
        return ""
    task = backend_task(tools, case, result.optimized)._replace(backend_options=_PRINT[:2])
    headers = _HEADER.findall(tools.compiler.run(task).errors)
    return str(headers[-1][1]) if headers and headers[-1][0] == "Before" else ""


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
        changes += _changes(tools.compiler.run(task._replace(goal="optimize", pass_options=_PRINT)).errors)
    is_of_passes = result.symptom and result.symptom.stage is Stage.PASSES
    if tools.has_backend(case.target) and not is_of_passes:
        task = backend_task(tools, case, result.optimized)._replace(backend_options=_PRINT)
        changes += _changes(tools.compiler.run(lowering(task, tools.release) if result.ir_stage else task).errors)
    named = [one for one in changes if _letters(name) in (_letters(one.argument), _letters(one.title))]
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
