"""Finds the pass to blame, from the IR between passes and with `-opt-bisect-limit`."""

from __future__ import annotations

import bisect
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from fuzz.triage.problem import HANG_SECONDS
from oracles.bindings import new_merge
from oracles.building import lowering, output_of, task_for, validate_all
from oracles.comparison import wrong_bytes
from oracles.judge import run_built
from oracles.reference import Indeterminate, Undefined, interpret
from oracles.refinement import changed_case
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.backends.compiler import Task
from warpsmith.backends.diagnostics import rejects_input
from warpsmith.backends.engines import BROKEN_OUTPUT_STATUS
from warpsmith.backends.process import Exit
from warpsmith.case import Case

ISEL = "isel"
_DUMP = re.compile(r"^[;# ]*\*\*\* IR Dump (Before|After) (.*?)(?: \(([\w-]+)\))?(?: on .*?)? \*\*\*.*\n", re.MULTILINE)
_RUNNING = re.compile(r"^BISECT: running pass \((\d+)\) (.*?)(?: on |$)", re.MULTILINE)
_PRINT = ("-print-before-all", "-print-after-all", "-print-module-scope")
# Other releases' names for one pass, and class names from which the pass's own does not follow.
_ALIASES = {
    **dict.fromkeys(("expand-large-div-rem", "expand-large-fp-convert", "expand-fp"), "expand-ir-insts"),
    **dict.fromkeys(("expandmemcmp", "expand-mem-cmp"), "expand-memcmp"),
    **dict.fromkeys(("codegen-prepare", "code-gen-prepare"), "codegenprepare"),
    "gpu-load-and-store-vectorizer": "load-store-vectorizer",
    "inst-combine": "instcombine",
    "inst-simplify": "instsimplify",
    "aggressive-inst-combine": "aggressive-instcombine",
    "simplify-cfg": "simplifycfg",
    "mem-cpy-opt": "memcpyopt",
    "inliner": "inline",
    "global-opt": "globalopt",
    "ind-var-simplify": "indvars",
    "correlated-value-propagation": "correlated-propagation",
}


@dataclass(frozen=True)
class Blame:
    name: str | None  # None if no one pass is to blame, or it is instruction selection.
    how: str


_SELECTION = Blame(None, "it can only be narrowed to instruction selection, or to what comes after it")


class _State(StrEnum):
    """Of IR that a pass has left."""

    RIGHT = "right"
    WRONG = "wrong"
    UNDEFINED = "undefined"
    VAGUE = "vague"  # It leaves bits open that were known.
    UNREADABLE = "unreadable"


class _Dump(NamedTuple):
    is_after: bool
    description: str
    name: str
    ir: str  # Empty for machine code.


def canonical(description: str, argument: str = "") -> str:
    """One name for a pass in every release and under both pass managers: the one that `opt` takes."""
    if "Instruction Selection" in description:
        return ISEL
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])| ", "-", re.sub(r"<.*|Pass$", "", description))
    name = argument or words.lower().replace("--", "-")
    return _ALIASES.get(name, name)


def _dumps(errors: str) -> list[_Dump]:
    headers = list(_DUMP.finditer(errors))
    ends = [header.start() for header in headers[1:]] + [len(errors)]
    return [
        _Dump(
            header[1] == "After",
            header[2],
            canonical(header[2], header[3] or ""),
            "" if header[0].startswith("#") else errors[header.end() : end],
        )
        for header, end in zip(headers, ends, strict=False)
    ]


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
        ended = tools.compiler.run(task._replace(goal="optimize", pass_options=_PRINT, seconds=seconds))
        is_wrong = result.verdict is Verdict.WRONG_CODE
        culprit, suspect = _wrong_after(tools, case, ended.errors) if is_wrong else (None, None)
        if ended.status != 0 or culprit:
            return culprit or _first_to_break(tools, task, ended, ended.status == 1) or _last_started(ended)
        if case.target.is_shader and (merger := _first_to_merge(case, ended.errors)):
            return merger
        if result.ir_stage is Stage.PASSES:
            return _wrong_after(tools, case, ended.errors)[1] or Blame(None, "the pipeline's output is already wrong")
        if (optimized := changed_case(case, tools.compiler.run(task._replace(goal="optimize")).output)) is not None:
            if result.verdict is Verdict.WRONG_CODE and _state(tools, case, optimized) in (
                _State.WRONG,
                _State.UNDEFINED,
            ):
                return _by_bisection(tools, case, result, "pass_options", {}) or Blame(
                    None, "the pipeline's output is already wrong"
                )
            # A pass that leaves the result open is to blame if the failure also comes and goes with it.
            needed = _by_bisection(tools, case, result, "pass_options", {}) if suspect and suspect.name else None
            if suspect and needed and needed.name == suspect.name:
                return suspect
            task = task_for(tools.compiler, optimized, replace(task.codegen, passes=""))
    if not tools.has_backend(case.target):
        return Blame(None, "no pass shows what it does to the IR")
    task = task._replace(backend_options=_PRINT, seconds=seconds)
    ended = tools.compiler.run(lowering(task, tools.release) if result.ir_stage else task)
    if result.verdict in (Verdict.CRASH, Verdict.HANG):
        return _first_to_break(tools, task, ended) or _last_started(ended)
    certain, likely = _wrong_after(tools, case, ended.errors) if result.verdict is Verdict.WRONG_CODE else (None, None)
    if certain or result.ir_stage:
        return certain or likely or Blame(None, "no pass shows what it does to the IR")
    dumps = _dumps(ended.errors)
    found = _by_bisection(tools, case, result, "backend_options", {dump.description: dump.name for dump in dumps})
    on_ir = {dump.name for dump in dumps if dump.ir}
    if found and found.name != ISEL and (found.name not in on_ir or (likely and likely.name in (found.name, None))):
        return found
    # A pass whose output is still right has only set the backend up to fail.
    if likely:
        return (
            likely if likely.name else Blame(None, "a pass that always runs leaves IR that the reference cannot read")
        )
    return _SELECTION


def _first_to_merge(case: Case, errors: str) -> Blame | None:
    """The pass after which an access leads back to several bindings for good."""
    culprit: Blame | None = None
    text = ""
    for dump in _dumps(errors):
        if dump.ir != text:
            text, changed = dump.ir, changed_case(case, dump.ir)
            merge = changed and new_merge(case.module, changed.module)
            culprit = (culprit or Blame(dump.name, f"after it, {merge}")) if merge else None
    return culprit


def _first_to_break(tools: Toolchain, task: Task, ended: Exit, is_suspect: bool = False) -> Blame | None:
    """The verifier runs only now and then, so the pass that it catches is an earlier one."""
    is_broken_output = ended.status == BROKEN_OUTPUT_STATUS or re.search("Broken (function|module) found", ended.errors)
    if not is_suspect and not is_broken_output:
        return None
    dumps = [dump for dump in _dumps(ended.errors)[:-1] if dump.is_after and dump.ir]

    def is_broken(dump: _Dump) -> bool:
        return rejects_input(tools.compiler.run(Task(dump.ir, task.triple, task.codegen, "verify")))

    first = bisect.bisect_left(dumps, True, key=is_broken)
    return Blame(dumps[first].name, "it leaves IR that is not valid") if first < len(dumps) else None


def _last_started(ended: Exit) -> Blame:
    dumps = [dump for dump in _dumps(ended.errors) if dump.name != "machineverifier"]
    if ended.status is None or not dumps:
        return Blame(None, "the compiler ended without saying which pass was running")
    if broken := next(
        (dump for dump in dumps if dump.is_after and re.search("<null operand!>|<badref>", dump.ir)), None
    ):
        return Blame(broken.name, "it leaves IR that is not valid")
    if "Bad machine code" in ended.errors:
        return Blame(dumps[-1].name if dumps[-1].name != ISEL else None, "the machine verifier rejects what it leaves")
    if dumps[-1].name == ISEL and not dumps[-1].is_after:
        return Blame(None, "it can only be narrowed to instruction selection")
    if dumps[-1].is_after:
        return Blame(None, "it fails outside any pass on IR or machine code, which leaves the printing of its output")
    return Blame(dumps[-1].name, "it was running when the compiler failed")


def _state(tools: Toolchain, original: Case, changed: Case | None) -> _State:
    try:
        if changed is None:
            return _State.UNREADABLE
        expected, actual = interpret(original, tools.release), interpret(changed, tools.release).buffers
    except Undefined:
        return _State.UNDEFINED
    except Indeterminate:
        return _State.UNREADABLE
    if any(map(len, wrong_bytes(expected, actual))):
        return _State.WRONG
    pairs = zip(expected.buffers, actual, strict=True)
    return (
        _State.VAGUE if any((new.unknown & ~old.unknown).any() for old, new in pairs if old and new) else _State.RIGHT
    )


def _wrong_after(tools: Toolchain, case: Case, errors: str) -> tuple[Blame | None, Blame | None]:
    """The pass that turns right IR into wrong IR; and failing that, the one after which it is not surely right."""
    previous, text, likely = _State.RIGHT, "", None
    for dump in _dumps(errors):
        if dump.ir and dump.ir != text:
            text, state = dump.ir, _state(tools, case, changed_case(case, dump.ir))
            if state != _State.RIGHT and previous == _State.RIGHT:
                # A change that shows before a pass was made by one that prints nothing.
                name = dump.name if dump.is_after and state != _State.UNREADABLE else None
                likely = Blame(name, f"the IR is right before it and {state} after it")
                if name and state == _State.WRONG:
                    return likely, None
            previous = state
    return None, None if previous == _State.RIGHT else likely


def _by_bisection(tools: Toolchain, case: Case, result: Result, stage: str, names: dict[str, str]) -> Blame | None:
    """The first optional pass with which the failure appears, or None if it is there without any."""
    task = task_for(tools.compiler, case, tools.resolve(case.codegen))

    def limited(limit: int) -> Exit:
        option = (f"-opt-bisect-limit={limit}",)
        return tools.compiler.run(
            task._replace(pass_options=option) if stage == "pass_options" else task._replace(backend_options=option)
        )

    def fails(limit: int) -> bool:
        if (ended := limited(limit)).status != 0:
            return False
        built = output_of(case, ended)
        judged = (
            run_built(tools, case, built, last=None)
            if result.verdict is Verdict.WRONG_CODE
            else validate_all(tools, [case], [built])[0]
        )
        return judged.verdict is result.verdict

    passes = [description for _, description in _RUNNING.findall(limited(-1).errors)]
    if not passes or fails(0):
        return None
    first = bisect.bisect_left(range(1, len(passes)), True, key=fails)
    return Blame(
        names.get(passes[first]) or canonical(passes[first]), f"the failure appears at -opt-bisect-limit={first + 1}"
    )
