"""A report's title, which names the operation and the fault."""

from __future__ import annotations

from fuzz.triage.passes import Blame
from fuzz.triage.report.analysis import Analysis
from fuzz.triage.report.excerpt import assertion_in, unmasked
from fuzz.triage.report.markdown import code, listed, plain, shortened
from fuzz.triage.report.probes import Wrong
from fuzz.triage.report.spelling import spell, spell_place, spell_scalar
from oracles.symptom import AFTER, Kind, Symptom
from oracles.values import Typed, paths_in
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.ir.types import I1, IntType, integer

_MOST_MESSAGE = 100
_MOST_OPERANDS = 48  # Characters.


def title(case: Case, result: Result, blame: Blame, analysis: Analysis) -> str:
    """As Markdown."""
    symptom, output = result.symptom, case.target.output
    assert symptom
    rejected = analysis.excerpt.marked if analysis.excerpt and symptom.kind is Kind.REJECTED else []
    message = plain(
        shortened(rejected[0].mark if rejected else unmasked(symptom.diagnostic, result.detail), _MOST_MESSAGE)
    )
    after = f" after {code(blame.name)}" if blame.name else f" {AFTER[stage]}" if (stage := symptom.ir_stage) else ""
    if result.verdict is Verdict.WRONG_CODE:
        where = ", on the GPU only" if symptom.is_hardware_only else f",{after}" if after else ""
        fault = _wrong_result(case, symptom, analysis) + where
    elif result.verdict is Verdict.HANG:
        fault = f"hangs {_place(analysis.running, blame)}"
    elif result.verdict is Verdict.CRASH:
        assertion = assertion_in(result.detail)
        message = f"assertion {code(shortened(assertion, _MOST_MESSAGE))}" if assertion else message
        fault = f"crashes {_place(analysis.running, blame)}: {message}"
    elif symptom.kind is Kind.BROKEN_RULE:
        fault = f"becomes invalid{after}: {message}"
    else:
        verb = "crashes on" if symptom.kind is Kind.TOOL_CRASH else "rejects"
        fault = f"gives {output} that {plain(symptom.oracle)} {verb}{after}: {message}"
    return f"[{case.target.title}] {analysis.culprit.subject} {fault}"


def _place(running: str, blame: Blame) -> str:
    if blame.name:
        return code(blame.name)
    if "Instruction Selection" in running:
        return "instruction selection"
    return plain(running) if running and not running.startswith("After") else "the compiler"


def _wrong_result(case: Case, symptom: Symptom, analysis: Analysis) -> str:
    culprit, seen = analysis.culprit, analysis.seen
    if culprit.fault:
        return culprit.fault
    if culprit.wrong:
        read = _as_unsigned if culprit.is_unsigned else lambda value: value
        wrong, operands = Wrong(*map(read, culprit.wrong)), tuple(map(read, culprit.operands))
        return _gives("gives", wrong, operands, analysis.is_arbitrary)
    if seen and seen.differences:
        first = seen.differences[0]
        if not first.is_stored:
            return f"overwrites {code(spell_place(first.place, case))}, which the IR leaves alone"
        return _gives(
            "gives" if culprit.is_shown else "stores", Wrong(first.expected, first.actual), (), analysis.is_arbitrary
        )
    if symptom.kind is Kind.POISON:
        return "gives poison in place of a defined value"
    return "never ends" if symptom.kind is Kind.ENDLESS else f"is miscompiled: {plain(symptom.diagnostic)}"


def _as_unsigned(value: Typed) -> Typed:
    """With one more bit in each integer, so that none is spelled as negative."""
    scalars = (
        one._replace(type=integer(one.type.bits + 1))
        if isinstance(one.type, IntType) and one.type != I1 and not one.unknown
        else one
        for one in value.scalars
    )
    return Typed(value.type, tuple(scalars))


def _gives(verb: str, wrong: Wrong, operands: tuple[Typed, ...], is_arbitrary: bool) -> str:
    """Of a vector or an aggregate, the first wrong element."""
    at = next(iter(wrong.actual.differences(wrong.expected)), 0)
    expected, actual = (spell_scalar(one.scalars[at], is_brief=True) for one in wrong)
    actual = "an arbitrary value" if is_arbitrary else actual
    if path := paths_in(wrong.expected.type)[at]:
        element = path[1:-1] if path.count("[") == 1 else code(path)
        return f"{verb} {actual} in element {element}, where {expected} is right"
    given = listed([spell(one, is_brief=True) for one in operands])
    inputs = f" for {plain(given)}" if 0 < len(given) <= _MOST_OPERANDS else ""
    return f"{verb} {actual}{inputs}, where {expected} is right"
