"""Writes `issue.md`: the bug first, then where it is in the output, then the facts for triage."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from fuzz.triage.explain import evidence
from fuzz.triage.passes import Blame
from fuzz.triage.releases import History
from fuzz.triage.report.analysis import Analysis
from fuzz.triage.report.excerpt import assertion_in, cut, of_message
from fuzz.triage.report.markdown import code, fenced, plain, with_spans
from fuzz.triage.report.observation import Observation
from fuzz.triage.report.spelling import spell_place, spell_thread, spell_typed
from fuzz.triage.report.title import title
from fuzz.triage.reproduction import OPTIMIZED_IR, Reproduction
from fuzz.triage.witnesses import NOT_RUN, Witnesses
from oracles.bindings import is_forbidden
from oracles.reference import Stop, interpret
from oracles.symptom import READ_OFF_THE_TEXT, Kind
from oracles.values import Place, Typed
from oracles.verdict import Verdict
from warpsmith.shapes import spell_shape

_MOST_INPUTS = 8
_MOST_IR_LINES = 40  # Longer IR goes last, folded.
_MOST_OUTPUT_LINES = 30


def _element(seen: Observation, place: Place, value: Typed) -> str:
    """A place in a buffer, as an index if the buffer can be taken for an array of the value's type."""
    index, rest = divmod(place.offset, seen.layout.size(value.type) or 1)
    buffer = spell_place(place._replace(offset=0), seen.case)
    return f"{buffer} at byte {place.offset}" if rest else f"{buffer}[{index}]"


def input_lines(seen: Observation) -> list[str]:
    lines = []
    for place, value, is_parameter in seen.inputs[:_MOST_INPUTS]:
        name = spell_place(place, seen.case) if is_parameter else _element(seen, place, value)
        lines.append(f"{name} = {spell_typed(value, seen.case)}")
    more = len(seen.inputs) - len(lines)
    return [*lines, f"and {more} more, which repro.ll has as bytes"] if more else lines


def result_lines(seen: Observation) -> tuple[list[str], list[str]]:
    """What is expected and what came, for the first few places that differ."""
    expected, actual = [], []
    for one in seen.differences:
        name, focus = _element(seen, one.place, one.expected), one.actual.differences(one.expected)
        untouched = "" if one.is_stored else ", as before the launch"
        expected.append(f"{name} = {spell_typed(one.expected, seen.case, focus)}{untouched}")
        actual.append(f"{name} = {spell_typed(one.actual, seen.case, focus)}")
    return expected, actual


@dataclass(frozen=True)
class Issue:
    shown: Reproduction  # With as few tools as show the bug.
    blame: Blame
    witnesses: Witnesses
    history: History
    analysis: Analysis

    @cached_property
    def title(self) -> str:
        return title(self.shown.case, self.shown.result, self.blame, self.analysis)

    @property
    def command(self) -> str:
        shown = self.shown
        command, verdict = shown.command(source=shown.source), shown.result.verdict
        if verdict is Verdict.INVALID_OUTPUT:
            return " | ".join([command, *(check.pipe for check in shown.checks if check.pipe)])
        if not shown.makes_object:
            return command
        return (
            f"{command} | {shown.language.disassembler}" if verdict is Verdict.WRONG_CODE else f"{command} -o /dev/null"
        )

    def markdown(self) -> str:
        ir = self._ir()
        is_long = ir.count("\n") > _MOST_IR_LINES
        folded = f"<details><summary>{self.shown.source}</summary>\n\n{ir}\n\n</details>"
        parts = [
            f"# {self.title}",
            "" if is_long else ir,
            fenced(self.command, "sh"),
            self._outcome(),
            self._cause(),
            *self._code(),
            "\n".join(f"- {note}" for note in self._notes()),
            folded if is_long else "",
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _ir(self) -> str:
        """The command gives the triple, and llc takes the data layout from that."""
        shown = self.shown
        text = shown.case.ir(shown.tools.release)
        text = text if shown.codegen.passes else re.sub(r"\A(target .*\n)+", "", text)
        return fenced(f"; {shown.source}\n{text.lstrip()}", "llvm")

    def _outcome(self) -> str:
        result, seen = self.shown.result, self.analysis.seen
        if not seen and self.shown.shows_in_a_run:
            return "The result is wrong:\n\n" + fenced("\n".join(evidence(result, self.shown.case.parameters)))
        if not seen and self.analysis.excerpt:  # Which has the complaint.
            return f"Expected: {self._expectation()}."
        if not seen:
            is_silent = result.symptom and result.kind is Kind.SIGNAL
            lines = [result.symptom.diagnostic if result.symptom and is_silent else "", of_message(result.detail)]
            message = "\n".join(filter(None, lines)) or result.signature
            return f"Expected: {self._expectation()}. Actual:\n\n{fenced(message)}"
        expected, actual = result_lines(seen)
        table = {
            "input": input_lines(seen),
            "expected": expected or ["a defined result"],
            "actual": actual or cut([result.detail or result.signature], 1),
        }
        lines = [f"{'' if at else label:9}{line}" for label, rows in table.items() for at, line in enumerate(rows)]
        if seen.wrong_count > sum(seen.layout.store_size(one.expected.type) for one in seen.differences):
            lines.append(f"{seen.wrong_count} bytes are wrong in all.")
        if self.analysis.is_arbitrary:
            lines.append("The actual value depends on what the ISA leaves open, such as uninitialized memory.")
        launch = seen.case.launch
        grid, block = (spell_shape(shape).replace(",", " x ") for shape in (launch.grid_shape, launch.block_shape))
        threads = f"a grid of {grid} and a block of {block}, in {spell_thread(seen.thread, launch)}"
        return f"With {threads if launch.threads > 1 else 'one thread'}:\n\n" + fenced("\n".join(lines))

    def _expectation(self) -> str:
        shown = self.shown
        output, symptom = shown.case.target.output, shown.result.symptom
        if is_forbidden(shown.case.module):
            return "a diagnostic, since an access in this shader may lead back to more than one binding"
        if symptom and (shown.result.verdict is Verdict.INVALID_OUTPUT or symptom.kind in READ_OFF_THE_TEXT):
            validators = (
                one for one in shown.tools.validators(shown.case.target, symptom.stage) if one.name == symptom.oracle
            )
            return next((one.expectation(shown.case) for one in validators), f"{output} that {symptom.oracle} accepts")
        return f"{output}, or a diagnostic if this is not supported" if shown.needs_backend else "valid IR"

    def _cause(self) -> str:
        culprit = self.analysis.culprit
        label = "At fault" if culprit.is_enough else "Goes wrong at"
        found = f"**{label}:** {culprit.subject[0].lower()}{culprit.subject[1:]}. " if culprit.is_shown else ""
        rules = [f"**[LangRef]({rule.link}):** {rule.text}" for rule in self.analysis.rules]
        return "\n\n".join(filter(None, [found + culprit.how, *rules]))

    def _code(self) -> list[str]:
        """The pass's change and the marked lines; or without either, the start of the output."""
        shown, change, excerpt = self.shown, self.analysis.change, self.analysis.excerpt
        name, parts = shown.output[0], []
        language = "llvm" if shown.shows_ir else name.partition(".")[2]
        if change:
            parts.append(f"What {code(change.name)} changes:\n\n{fenced(change.diff(), 'diff')}")
        if excerpt:
            parts.append(excerpt.markdown(language, shown.language.comment) if excerpt.rows else excerpt.caption)
        if parts or not (shown.result.verdict is Verdict.WRONG_CODE or shown.is_rejected_ir):
            return parts
        text = shown.output[1]
        start = max(text.find("define " if shown.shows_ir else shown.language.code_start), 0)
        lines = text[text.rfind("\n", 0, start) + 1 :].splitlines()
        lines = [line for line in lines if line.strip() and not line.lstrip().startswith(shown.language.comment)]
        return [
            f"The start of {code(name)}. No line of it was singled out.",
            fenced("\n".join(cut(lines, _MOST_OUTPUT_LINES)), language),
        ]

    def _notes(self) -> list[str]:
        shown, blame, witnesses = self.shown, self.blame, self.witnesses
        tools, target = shown.tools, shown.case.target
        versions = tools.describe(target)
        compiler = f"LLVM {plain(tools.compiler.version)}"
        compiler += ", as built into llvmlite, with assertions" if tools.compiler.name == "llvmlite" else ""
        compiler += "".join(f"; {name} {plain(versions[name])}" for name in shown.result.oracles if name in versions)
        caveat = " A build without assertions may not show it." if assertion_in(shown.result.detail) else ""
        notes = [
            f"**Pass:** {code(blame.name)} ({with_spans(blame.how)})."
            if blame.name
            else f"**Pass:** none is named; {plain(blame.how)}.",
            f"**Releases:** {self.history.in_words()}{caveat}",
            f"**Found with:** {compiler}. {self._levels()}",
            f"**Witnesses:** {' '.join(filter(None, self._witnesses()))}",
            f"**Blame:** {witnesses.blame}, because {plain(witnesses.why)}.",
        ]
        if shown.source == OPTIMIZED_IR:
            notes.append(
                "The IR is what `opt` made of `repro.ll`. The fault is the backend's, so `llc` alone shows it."
            )
        return [*notes, f"{self._definedness()} Found or reduced by the Warpsmith fuzzer."]

    def _levels(self) -> str:
        shown = self.shown
        if not shown.tools.has_backend(shown.case.target):
            return f"This LLVM has no {shown.case.target.title} backend, so only the passes ran."
        by_verdict: dict[Verdict, list[str]] = {}
        for level, verdict in self.witnesses.levels.items():
            by_verdict.setdefault(verdict, []).append(code(level))
        levels = "; ".join(f"{verdict} at {', '.join(names)}" for verdict, names in by_verdict.items())
        return f"By level: {levels}." if shown.needs_backend else ""

    def _witnesses(self) -> list[str]:
        shown, witnesses = self.shown, self.witnesses
        reruns = (
            "Reruns differ." if witnesses.flaky else f"{witnesses.reruns} reruns agree." if witnesses.reruns else ""
        )
        if shown.result.kind in READ_OFF_THE_TEXT:
            return ["It was read from the output, and no run has shown it.", reruns]
        if shown.result.verdict is not Verdict.WRONG_CODE:
            oracle = shown.result.symptom.oracle if shown.result.symptom else ""
            is_tool = shown.result.verdict is Verdict.INVALID_OUTPUT
            return [f"{code(oracle)} finds the output invalid." if is_tool else "The compiler itself fails.", reruns]
        host = [] if witnesses.host_jit == NOT_RUN else [f"LLVM's JIT for the host {witnesses.host_jit}."]
        return [
            "The reference, an interpreter of LLVM IR, gave the expected result.",
            *host,
            self._how_it_ran(),
            reruns,
        ]

    def _how_it_ran(self) -> str:
        shown, target = self.shown, self.shown.case.target
        if shown.result.ir_stage:
            return "No machine code was run: the reference also gave the actual result, from the changed IR."
        ran = [one for one in shown.tools.executors(target) if one.name in self.witnesses.executors]
        if hardware := next((one for one in ran if one.is_hardware), None):
            return f"On hardware ({plain(hardware.description)}): {self.witnesses.gpu}."
        names = ", ".join(one.description for one in ran) or shown.result.executor
        return f"Not run on hardware: the {target.output} was run on {plain(names)}."

    def _definedness(self) -> str:
        with suppress(Stop):
            interpret(self.shown.case, self.shown.tools.release)
            return "The kernel has no undefined behaviour on the inputs in `repro.ll`."
        return "The kernel is valid IR, but was not shown to be free of undefined behaviour."
