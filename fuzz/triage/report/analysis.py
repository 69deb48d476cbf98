"""Runs the experiments behind a report, and keeps what they show."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from fuzz.triage.passes import Blame
from fuzz.triage.report import culprit as culprits
from fuzz.triage.report.changes import Change, change_by, running_pass
from fuzz.triage.report.culprit import Culprit
from fuzz.triage.report.excerpt import Excerpt, around
from fuzz.triage.report.markdown import code
from fuzz.triage.report.marking import Marker
from fuzz.triage.report.observation import Observation, observe
from fuzz.triage.report.probes import Prober
from fuzz.triage.report.rules import ALIGNMENT, Rule, rules
from fuzz.triage.reproduction import Reproduction
from oracles.artifact import Artifact
from oracles.comparison import job_of
from oracles.executor import Doubt, Job
from oracles.symptom import Kind
from oracles.tracing import Question
from oracles.verdict import Verdict


@dataclass(frozen=True)
class Analysis:
    culprit: Culprit
    seen: Observation | None  # Of wrong code.
    excerpt: Excerpt | None  # Of the output.
    change: Change | None  # That the blamed pass made.
    rules: tuple[Rule, ...]
    running: str  # LLVM's title for the pass that it crashed in.
    is_arbitrary: bool  # The wrong value depends on what the ISA leaves open.


def analyse(shown: Reproduction, blame: Blame) -> Analysis:
    """A fault in here must not lose the finding, so the report then says what failed, and has the bytes."""
    try:
        return _analysed(shown, blame)
    except Exception as error:
        culprit = Culprit("A kernel", f"Warpsmith failed to analyse this finding: {code(repr(error))}.")
        return Analysis(culprit, None, None, None, (), "", False)


def _analysed(shown: Reproduction, blame: Blame) -> Analysis:
    tools, result = shown.tools, shown.result
    case = replace(shown.case, codegen=shown.codegen)
    seen = observe(case, result, tools.release) if result.verdict is Verdict.WRONG_CODE else None
    is_arbitrary = seen is not None and _is_arbitrary(shown, seen)
    prober, excerpt = Prober(tools, case, result), _rejected_lines(shown)
    if seen:
        marker = _marker(shown, seen)
        if marker and (wrong := marker.wrong_initializer):
            culprit = culprits.of_initializer(wrong.variable, "Its bytes in the output are not those of the IR.")
            emitted = f"{code(wrong.actual)} at byte {wrong.offset}"
            culprit = replace(culprit, fault=f"is emitted with {emitted}, where {code(wrong.expected)} is right")
        else:
            culprit = culprits.of_wrong_result(prober, seen)
        excerpt = marker.excerpt(culprit, is_arbitrary) if marker else None
    else:
        culprit = culprits.of_failure(prober, case, result)
    has_ended = result.verdict is not Verdict.HANG
    change = (
        change_by(tools, case, result, blame.name, seen.expectation if seen else None)
        if blame.name and has_ended
        else None
    )
    names = (ALIGNMENT,) if result.kind is Kind.MISALIGNED else culprit.rules
    running = result.symptom.place if result.symptom else ""
    if result.verdict is Verdict.CRASH and not (running or blame.name or result.ir_stage) and shown.needs_backend:
        running = running_pass(tools, case, result)
    deciding = tuple(rules()[name] for name in names if name in rules())
    return Analysis(culprit, seen, excerpt, change, deciding, running, is_arbitrary)


def _job(shown: Reproduction, seen: Observation) -> Job:
    artifact, terminator = shown.result.artifact, shown.language.terminator
    return job_of(seen.case, artifact, seen.expectation, shown.tools.release, terminator=terminator)


def _is_arbitrary(shown: Reproduction, seen: Observation) -> bool:
    """A model fills uninitialized memory with a pattern of its own, which a title should not quote."""
    model = shown.tools.roster.witness(seen.case.target)
    if not model or shown.shows_ir or not seen.place or not isinstance(index := seen.place.object, int):
        return False
    buffers = model.run(replace(_job(shown, seen), doubt=Doubt.EVERYTHING)).buffers
    if not buffers or not (buffer := buffers[index]) or not (expected := seen.expectation.buffers[index]):
        return False
    return not expected.differs_from(buffer)[seen.place.offset]  # Every bit that was wrong is now unknown.


def _marker(shown: Reproduction, seen: Observation) -> Marker | None:
    """None unless the target's model can trace the output, and goes wrong on it as the finding did."""
    tools, result = shown.tools, shown.result
    model = tools.roster.witness(seen.case.target)
    if not model or shown.shows_ir or result.is_hardware_only or result.kind is Kind.ENDLESS:
        return None
    tracer = partial(model.trace, _job(shown, seen))
    if not (trace := tracer(Question(seen.place, seen.thread))):
        return None
    if not trace.fault:
        if not seen.place or not isinstance(index := seen.place.object, int) or not trace.buffers:
            return None
        traced, actual = trace.buffers[index], result.actual[index]
        if not traced or not actual or traced.data[seen.place.offset] != actual.data[seen.place.offset]:
            return None
    return Marker(seen, tracer, trace, result.ptx)


def _rejected_lines(shown: Reproduction) -> Excerpt | None:
    result = shown.result
    oracle = result.symptom.oracle if result.symptom and result.verdict is Verdict.INVALID_OUTPUT else None
    validator = next((one for one in shown.validators if one.name == oracle), None)
    text = shown.output[1] if validator else ""
    if not validator or not (marks := validator.rejected_lines(Artifact(text, result.binary), result.detail)):
        return None
    rows = around(text, marks, shown.language.comment)
    return Excerpt(f"The {shown.case.target.output}, marked where {validator.name} objects:", rows) if rows else None
