"""Decides which bug a failure is. A query that matches is only a suspicion, and it takes evidence to confirm it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from fuzz.queries.elements import Index
from fuzz.triage.bugs import Bug
from fuzz.triage.cures import Trial, without_bug
from fuzz.triage.dumps import ISEL
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.pass_checks import PassCheck
from fuzz.triage.passes import Blame, blame_pass
from fuzz.triage.peers import Opinion, Peers, judged_quickly
from fuzz.triage.replay import repro_case
from fuzz.triage.symptoms import SymptomClass
from oracles.judge import judge
from oracles.refinement import changed_case
from oracles.symptom import Stage
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import InvalidIR

_MOST_BUGS = 8  # In one kernel.
_LOOSE = "it has only a loose shape of this bug, and is not minimized"


class Certainty(StrEnum):
    CONFIRMED = "confirmed"
    PROBABLE = "probable"


class Hit(NamedTuple):
    bug: Bug
    doubt: str = ""  # What could not be shown.

    @property
    def certainty(self) -> Certainty:
        return Certainty.PROBABLE if self.doubt else Certainty.CONFIRMED


@dataclass(frozen=True)
class Failing:
    """A case with its finding."""

    tools: Toolchain
    case: Case
    result: Result
    is_minimal: bool = False  # Nothing can be taken out of it without curing it.

    @cached_property
    def index(self) -> Index:
        return Index(self.case, self.tools.release)

    @cached_property
    def blame(self) -> Blame:
        return blame_pass(self.tools, self.case, self.result)

    @cached_property
    def check(self) -> PassCheck:
        return PassCheck(self.tools.emulated(), self.case, self.result)

    def is_in(self, passes: Collection[str]) -> bool:
        """Whether one of these passes is shown to be to blame."""
        return self.check.is_in(passes) or (self.is_minimal and self.blame.culprit in passes)

    def after(self, trial: Trial) -> Failing:
        tools = self.tools.screening(trial.result) if self.tools.is_screening else self.tools
        return Failing(tools, trial.case, trial.result)


class Attribution(NamedTuple):
    hit: Hit | None
    failing: Failing  # What the hit is about. Without one, the case without the suspects that made no difference.
    rest: Failing | None = None  # Another failure, which shows once the bug is taken out.


class Attributor:
    def __init__(self, tools: Toolchain) -> None:
        self.peers = Peers(tools)
        self._tools = tools
        self._repro_blames: dict[str, str] = {}
        self._peer_has: dict[tuple[str, str], bool] = {}

    def causes(
        self, first: Failing, suspects: Callable[[Failing], Sequence[Bug]]
    ) -> Iterator[tuple[Hit | None, Failing]]:
        """Each bug in a kernel, with the case that shows it. With one taken out, another may show.

        A failure that none of the `suspects` explains comes last, without a hit.
        """
        failing: Failing | None = first
        for count in itertools.count():
            if failing is None:
                return
            bugs = suspects(failing) if count < _MOST_BUGS else ()
            hit, subject, failing = self.attribute(failing, bugs)
            yield hit or self.in_a_new_shape(subject, bugs), subject

    def attribute(self, failing: Failing, bugs: Sequence[Bug]) -> Attribution:
        bugs = [bug for bug in bugs if bug.explains(failing.result)]
        found = self._by_shape(failing, bugs)
        if found.hit or not bugs:
            return found
        for optimized in _later_forms(found.failing, bugs):  # The passes can make a shape that the kernel lacks.
            later = self._by_shape(optimized, bugs)
            if later.hit:
                return later
        return found

    def _by_shape(self, failing: Failing, bugs: Sequence[Bug]) -> Attribution:
        probable = None
        for bug in _suspects(failing, bugs):
            is_crash = failing.result.verdict is Verdict.CRASH  # Its pass is quicker to check than its cure.
            if not bug.matching(failing.index) or (is_crash and self._doubt_of_pass(bug, failing) is None):
                continue
            trial = without_bug(failing.tools, bug, failing.case, failing.result)
            if trial and not trial.is_cured:  # With two bugs in it, only taking out both will cure it.
                can_go = trial.is_sound and not failing.is_minimal and not self._is_refuted(bug, failing)
                failing = failing.after(trial) if can_go else failing
            elif (trial or failing.is_minimal) and (hit := self._weighed(bug, failing)):
                if not hit.doubt and (not trial or _is_loose(bug, failing)):
                    hit = Hit(bug, _LOOSE if trial else "it could not be checked without the matched instructions")
                has_more = trial and trial.is_sound and trial.result.verdict.is_finding
                found = Attribution(hit, failing, failing.after(trial) if trial and has_more else None)
                if not hit.doubt:
                    return found
                probable = probable or found
        return probable or Attribution(None, failing)

    def fingerprint(self, minimized: Failing) -> Fingerprint:
        case, result = minimized.case, minimized.result
        return replace(
            Fingerprint.of(case, result, minimized.blame.name),
            releases=self.peers.releases_with(case, result),
            changes=self.peers.changes(case, result),
        )

    def in_a_new_shape(self, failing: Failing, bugs: Sequence[Bug], suspect: str = "") -> Hit | None:
        """A listed bug that no query shows a failure to be, but that it resembles too much to be called new.

        It has the bug's pass and its telling diagnostic. Or it is minimal, and has the operations of the bug's repro
        as well as either the bug's pass or, before it was minimized, its shape.
        """
        own = Fingerprint.of(failing.case, failing.result, None)
        for bug in bugs:
            if not bug.known or not bug.explains(failing.result):
                continue
            is_like = failing.is_minimal and bug.fingerprint is not None and own.is_like(bug.fingerprint)
            is_located = bug.name == suspect or _is_located(bug)
            is_telling = not own.symptom.is_vague and not bug.is_of_format_1 and not bug.symptoms.are_erratic
            if (is_telling or (is_like and is_located)) and (hit := self._weighed(bug, failing)):
                return Hit(bug, hit.doubt or "it has this bug's symptom and pass, but not its shape")
        return None

    def _weighed(self, bug: Bug, failing: Failing) -> Hit | None:
        """For a failure that goes away with the bug's sites. None if the evidence says that it is another bug."""
        doubt = self._doubt_of_pass(bug, failing)
        if not bug.known:
            return Hit(bug) if doubt is not None and self._is_as_new(bug, failing) else None
        if doubt is not None and not bug.is_recorded_here and not bug.needs_gpu:
            doubt = self._doubt_of_peers(bug, failing)
        elif doubt and self._doubt_of_peers(bug, failing) == "":  # That is evidence where no pass can be blamed.
            doubt = ""
        if doubt is None and bug.is_of_format_1:  # Such a list has always suppressed what it matches.
            doubt = "only its entry of format 1 speaks for it"
        return None if doubt is None else Hit(bug, doubt)

    def _is_refuted(self, bug: Bug, failing: Failing) -> bool:
        """Whether another compiler shows that the kernel has a new fault, which might go with the bug's sites."""
        return bug.known and not bug.is_recorded_here and self._doubt_of_peers(bug, failing) is None

    def _doubt_of_pass(self, bug: Bug, failing: Failing) -> str | None:
        """Empty if the pass to blame is the bug's, and None if it is another."""
        is_anywhere = bug.fingerprint is not None and bool(bug.fingerprint.changes)
        if is_anywhere or not (bug.passes or bug.is_of_format_1) or failing.is_in(bug.passes):
            return ""
        if bug.symptoms.are_erratic and failing.check.needs(bug.passes):
            return ""
        if not failing.tools.compiler.takes_options:
            return f"{failing.tools.compiler.name} does not show its passes"
        # Releases split and rename passes, and without assertions a bug can surface later.
        if not bug.passes or (bug.known and not bug.is_recorded_here) or not failing.tools.has_assertions:
            here = self._blame_of_repro(bug, failing)
            if here and here not in bug.passes and failing.is_in([here]):
                return ""
        return "no pass could be blamed for it" if failing.is_minimal and not failing.blame.culprit else None

    def _blame_of_repro(self, bug: Bug, like: Failing) -> str:
        if bug.name not in self._repro_blames:
            shown = _repro_on(self._tools, bug, like)
            self._repro_blames[bug.name] = shown.blame.culprit if shown else ""
        return self._repro_blames[bug.name]

    def _doubt_of_peers(self, bug: Bug, failing: Failing) -> str | None:
        """Empty if a compiler that has the bug fails alike, and None if one shows that this is not the bug.

        Another release may compile the kernel to other code, so it refutes only if no release fails on it at all.
        """
        opinions = set()
        for peer in self.peers:
            if not self._has(peer, bug, failing):
                continue
            opinion = self.peers.ask(
                peer, failing.case, failing.result, anywhere=bug.symptoms.are_erratic or not bug.passes
            )
            if opinion is Opinion.ALIKE:
                return ""
            opinion = Opinion.NONE if bug.symptoms.are_erratic and opinion is Opinion.DIFFERS else opinion
            if opinion is not Opinion.NONE and peer.release == self._tools.release:
                return None
            opinions.add(opinion)
        if opinions - {Opinion.NONE} == {Opinion.PASSES}:
            return None
        return "no other compiler here that has this bug fails on it in the same way"

    def _has(self, peer: Toolchain, bug: Bug, like: Failing) -> bool:
        if (key := (peer.compiler.name, bug.name)) not in self._peer_has:
            self._peer_has[key] = _repro_on(peer, bug, like) is not None
        return self._peer_has[key]

    def _is_as_new(self, finding: Bug, failing: Failing) -> bool:
        """Whether another build of this release shares it just if that shares one of the run's own findings."""
        had = dict(finding.fingerprint.releases if finding.fingerprint else ())
        peer = next((one for one in self.peers if one.compiler.name in had), None) if had else None
        if peer is None or peer.release != self._tools.release:
            return True
        opinion = self.peers.ask(peer, failing.case, failing.result, anywhere=True)
        return opinion is Opinion.NONE or (opinion is Opinion.ALIKE) == had[peer.compiler.name]


def _suspects(failing: Failing, bugs: Sequence[Bug]) -> list[Bug]:
    """Those whose shape is surest and most specific come first, and one that can give any crash comes last."""
    ranks = {bug.name: [(one in bug.avoided, one.detail) for one, _ in bug.matching(failing.index)] for bug in bugs}
    suspects = (bug for bug in bugs if ranks[bug.name])
    return sorted(suspects, key=lambda bug: (not bug.symptoms.are_erratic, max(ranks[bug.name])), reverse=True)


def _is_located(bug: Bug) -> bool:
    """Whether its pass says much. Most bugs are in instruction selection."""
    return bool(bug.passes) and ISEL not in bug.passes


def _is_loose(bug: Bug, failing: Failing) -> bool:
    """Whether the shape is all that there is to go by, and the kernel has only a shape that rarely fails."""
    if failing.is_minimal or _is_located(bug) or not SymptomClass.of(failing.result).is_vague or not bug.avoided:
        return False
    return not any(shape.sites(failing.index) for shape in bug.avoided)


def _repro_on(tools: Toolchain, bug: Bug, like: Failing) -> Failing | None:
    """None unless it shows the bug there."""
    with suppress(InvalidIR):
        if (repro := repro_case(tools, bug, like.case.target)) and bug.explains(
            result := judged_quickly(tools, repro[0])
        ):
            return Failing(tools, repro[0], result)
    return None


def _later_forms(failing: Failing, bugs: Sequence[Bug]) -> Iterator[Failing]:
    """The IR as the backend gets it, or as a listed pass that is to blame does, if that fails in the same way."""
    result = failing.result
    is_in_backend = result.symptom is not None and result.symptom.stage is not Stage.PASSES
    if result.optimized and is_in_backend and (later := _failing_as(failing, result.optimized, "")):
        yield later
    if failing.is_minimal and failing.case.codegen.passes and (name := failing.blame.name):
        for ir in failing.check.inputs_of(name) if any(name in bug.passes for bug in bugs) else ():
            if later := _failing_as(failing, ir, failing.case.codegen.passes):
                yield later


def _failing_as(failing: Failing, ir: str, passes: str) -> Failing | None:
    tools, case = failing.tools, changed_case(failing.case, ir)
    if case is None:
        return None
    case = replace(case, codegen=replace(case.codegen, passes=passes))
    try:
        again = judge(tools, case)
    except InvalidIR:
        return None
    return Failing(tools, case, again) if SymptomClass.of(again) == SymptomClass.of(failing.result) else None
