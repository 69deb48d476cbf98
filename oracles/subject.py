"""Judges a function from a user's file, whose IR is not yet verified and whose arguments may be missing."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from oracles.arguments import given_by_number
from oracles.buffers import Buffers
from oracles.comparison import wrong_bytes
from oracles.inputs.coverage import Run, summed, why_uncompared
from oracles.inputs.outline import Outline
from oracles.inputs.plans import promised_bytes
from oracles.inputs.search import Found, first_set, search
from oracles.inputs.trial import Trial, attempt
from oracles.judge import build_all, no_answer, run_built, run_each, validated
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.ir.layout import round_up
from warpsmith.source import Subject

_WIDEST_ACCESS = 16  # A compiler may widen an aligned load up to this.


def with_given_arguments(subject: Subject, release: int) -> Case | None:
    """The case with the arguments from its flags, if those list them all as bytes. Nothing is then searched for."""
    given = given_by_number(subject, release)
    if subject.flags.arguments is None or len(given) < len(subject.parameters):
        return None
    return replace(subject.case, arguments=tuple(given.values()))


def with_any_arguments(subject: Subject, release: int) -> Case:
    """Only for verified IR: the search for arguments runs the reference."""
    return with_given_arguments(subject, release) or first_set(subject, release, given_by_number(subject, release)).case


def judge_subject(tools: Toolchain, subject: Subject) -> tuple[Case, Result]:
    """The case has the inputs that the result is for: those that fail, or else the best."""
    release = tools.release
    fixed = with_given_arguments(subject, release)  # Bad arguments are refused before anything is compiled.
    (built,) = build_all(tools, [subject.case])
    outline, given = Outline(subject), given_by_number(subject, release)
    if built.verdict is not Verdict.OK:
        trial = attempt(fixed, release) if fixed else first_set(subject, release, given)
        expected = trial.expectation.buffers if trial.expectation else ()
        return trial.case, replace(built, expected=expected, checked=summed(outline, []))
    found = Found([attempt(fixed, release)]) if fixed else search(subject, release, given)
    runs = _runs(tools, found.sets, built)
    compared = [run for run in runs if run[0].expectation and run[1].verdict in (Verdict.OK, Verdict.WRONG_CODE)]
    checked = summed(outline, compared)
    trial, result = _deciding(found, runs, built)
    if result.verdict is Verdict.OK and (reason := why_uncompared(subject, outline, compared, checked)):
        result = replace(result, verdict=Verdict.INCONCLUSIVE, signature=reason)
    case = trial.case
    if result.verdict is Verdict.WRONG_CODE and trial.expectation and not fixed:
        case, result = _trimmed(tools, trial, given, built, result)
    return case, replace(result, checked=checked)


def _runs(tools: Toolchain, sets: list[Trial], built: Result) -> list[Run]:
    """Up to the first finding."""
    if stop := sets[0].stop:
        return [(sets[0], validated(tools, sets[0].case, no_answer(stop), built).after(built))]
    runs = []
    results = run_each(tools, [(trial.case, trial.expectation) for trial in sets if trial.expectation], built)
    for trial, result in zip(sets, results, strict=True):
        runs.append((trial, result))
        if result.verdict.is_finding or result.compile_only:
            break
    return runs


def _has_differed(trial: Trial, result: Result) -> bool:
    return bool(trial.expectation and result.actual and any(map(len, wrong_bytes(trial.expectation, result.actual))))


def _deciding(found: Found, runs: list[Run], built: Result) -> Run:
    """Other inputs do not make up for a mismatch that was excused, or for code that could not be run or compared."""
    if runs[-1][1].verdict.is_finding:
        return runs[-1]
    if found.unmodelled and found.unmodelled.stop:
        return found.unmodelled, no_answer(found.unmodelled.stop).after(built)
    if excused := next((run for run in runs if _has_differed(*run)), None):
        return excused
    passed = set().union(*(trial.blocks for trial, result in runs if result.verdict is Verdict.OK))
    return next((run for run in runs if not run[0].blocks <= passed), runs[0])


def _trimmed(
    tools: Toolchain, trial: Trial, given: Collection[int], built: Result, result: Result
) -> tuple[Case, Result]:
    """Without the ends of the buffers that the kernel does not touch, if it still fails in the same way."""
    arguments = list(trial.case.arguments)
    for at, extent in trial.extents.items():
        if at not in given and trial.case.parameters[at].is_buffer:
            least = promised_bytes(trial.case.parameters[at : at + 1])
            arguments[at] = arguments[at][: round_up(max(extent, least, 1), _WIDEST_ACCESS)]
    links = tuple(link for link in trial.case.links if link.offset < len(arguments[link.argument]))
    case = replace(trial.case, arguments=tuple(arguments), links=links)
    if len(case.parameters) < len(arguments):
        case = replace(case, arguments=case.arguments[: len(case.parameters)])
    again = run_built(tools.on(result.device), case, built)
    return (case, again) if again.symptom == result.symptom else (trial.case, result)


def as_given(subject: Subject, buffers: Buffers) -> Buffers:
    """One entry per argument, and none for a value that only a wrapper keeps in a buffer."""
    pairs = zip(subject.parameters, buffers or (None,) * len(subject.parameters), strict=False)
    return (
        *(buffer if parameter.is_buffer else None for parameter, buffer in pairs),
        *buffers[len(subject.parameters) :],
    )
