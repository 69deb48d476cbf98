"""Runs the experiments behind a report, and keeps what they show."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from fuzz.triage.pass_checks import PassCheck
from fuzz.triage.passes import Blame
from fuzz.triage.report import culprit as culprits
from fuzz.triage.report.annotation import AnnotatedTrace
from fuzz.triage.report.changes import Change, change_by
from fuzz.triage.report.culprit import Culprit
from fuzz.triage.report.excerpt import Excerpt, around
from fuzz.triage.report.initializers import mark_initializer, wrong_initializer
from fuzz.triage.report.markdown import code
from fuzz.triage.report.marking import Marker
from fuzz.triage.report.observation import Observation, observe
from fuzz.triage.report.probes import Prober
from fuzz.triage.report.rules import ALIGNMENT, Rule, rules
from fuzz.triage.reproduction import Reproduction
from oracles.artifact import Artifact
from oracles.comparison import job_of
from oracles.executor import Doubt, Executor, Job
from oracles.symptom import Kind
from oracles.tracing import Question, Trace
from oracles.verdict import Verdict


@dataclass(frozen=True)
class Analysis:
    culprit: Culprit
    seen: Observation | None = None  # Of wrong code.
    is_arbitrary: bool = False  # The wrong value depends on what the ISA leaves open.
    excerpt: Excerpt | None = None  # Of the output.
    change: Change | None = None  # That the blamed pass made.
    running: str = ""  # LLVM's title for the pass that it crashed in.

    @property
    def rules(self) -> list[Rule]:
        """The LangRef has none for a target's own intrinsics."""
        return [rules()[name] for name in self.culprit.rules if name in rules()]


def analyse(shown: Reproduction, blame: Blame) -> Analysis:
    """A fault in here must not lose the finding, so the report then says what failed, and has the bytes."""
    try:
        return _analysed(shown, blame)
    except Exception as error:
        culprit = Culprit("A kernel", f"Warpsmith failed to analyse this finding: {code(repr(error))}.")
        return Analysis(culprit)


def _analysed(shown: Reproduction, blame: Blame) -> Analysis:
    tools, result = shown.tools, shown.result
    case = replace(shown.case, codegen=shown.codegen)
    prober = Prober(tools, case, result)
    if seen := observe(case, result, tools.release) if shown.shows_in_a_run else None:
        analysis = _of_wrong_code(shown, prober, seen)
    else:
        analysis = Analysis(culprits.of_failure(prober, case, result), excerpt=_rejected_lines(shown))
    if blame.name and result.verdict is not Verdict.HANG:
        change = change_by(tools, case, result, blame.name, seen.expectation if seen else None)
        return replace(analysis, change=change)
    running = result.symptom.place if result.symptom else ""
    if result.verdict is Verdict.CRASH and not running and not result.ir_stage and shown.needs_backend:
        running = PassCheck(tools, case, result).running
    return replace(analysis, running=running)


def _of_wrong_code(shown: Reproduction, prober: Prober, seen: Observation) -> Analysis:
    model = None if shown.shows_ir else shown.tools.roster.witness(seen.case.target)
    job, result = _job(shown, seen), shown.result
    is_arbitrary = model is not None and _is_arbitrary(model, job, seen)
    can_trace = model and not result.is_hardware_only and result.kind is not Kind.ENDLESS
    trace = model.trace(job, Question(seen.place, seen.thread)) if model and can_trace else None
    if not model or not trace or not (trace.fault or _has_the_wrong_byte(trace, seen)):
        culprit = culprits.of_wrong_result(prober, seen)
        is_overaligned = result.kind is Kind.MISALIGNED and shown.shows_ir
        return Analysis(replace(culprit, rules=(ALIGNMENT,)) if is_overaligned else culprit, seen, is_arbitrary)
    if trace.thread != seen.thread:  # Only the trace can tell which thread faults, or stores where none should.
        seen = Observation(seen.case, result, shown.tools.release, seen.expectation, trace.thread)
    run = AnnotatedTrace(seen, trace, result.ptx, is_arbitrary)
    if wrong := wrong_initializer(run):
        culprit = culprits.of_initializer(wrong.variable, "Its bytes in the output are not those of the IR.")
        fault = f"is emitted with {code(wrong.actual)} at byte {wrong.offset}, where {code(wrong.expected)} is right"
        return Analysis(replace(culprit, fault=fault), seen, excerpt=mark_initializer(run, wrong))
    culprit = culprits.of_wrong_result(prober, seen)
    if result.kind is Kind.MISALIGNED and run.faults_where_the_ir_goes:
        culprit = replace(culprit, rules=(ALIGNMENT,))
    return Analysis(culprit, seen, is_arbitrary, Marker(run, partial(model.trace, job), culprit).excerpt())


def _job(shown: Reproduction, seen: Observation) -> Job:
    artifact, terminator = shown.result.artifact, shown.language.terminator
    return job_of(seen.case, artifact, seen.expectation, shown.tools.release, terminator=terminator)


def _is_arbitrary(model: Executor, job: Job, seen: Observation) -> bool:
    """A model fills uninitialized memory with a pattern of its own, which a title should not quote."""
    if not seen.place or not isinstance(index := seen.place.object, int) or seen.result.is_hardware_only:
        return False
    buffers = model.run(replace(job, doubt=Doubt.EVERYTHING)).buffers
    if not buffers or not (buffer := buffers[index]) or not (expected := seen.expectation.buffers[index]):
        return False
    is_open = buffer.unknown[seen.place.offset] != 0
    return bool(is_open and not expected.differs_from(buffer)[seen.place.offset])


def _has_the_wrong_byte(trace: Trace, seen: Observation) -> bool:
    if not seen.place or not isinstance(index := seen.place.object, int) or not trace.buffers:
        return False
    traced, expected = trace.buffers[index], seen.expectation.buffers[index]
    return bool(traced and expected and expected.differs_from(traced)[seen.place.offset])


def _rejected_lines(shown: Reproduction) -> Excerpt | None:
    result = shown.result
    oracle = result.symptom.oracle if result.symptom and result.verdict is Verdict.INVALID_OUTPUT else None
    validator = next((one for one in shown.validators if one.name == oracle), None)
    text = shown.output[1] if validator else ""
    if not validator or not (marks := validator.rejected_lines(Artifact(text, result.binary), result.detail)):
        return None
    rows = around(text, marks, shown.language.comment)
    return Excerpt(f"The {shown.case.target.output}, marked where {validator.name} objects:", rows) if rows else None
