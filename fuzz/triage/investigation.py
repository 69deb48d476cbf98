"""Minimizes a failure that no pattern explains, and says what it is: a listed bug, a variant or a new finding."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from fuzz.triage.bugs import Bug, kin_of
from fuzz.triage.export import export
from fuzz.triage.folders import Discovery, deserves_a_better_repro
from fuzz.triage.grouping import Fingerprint, summary_of
from fuzz.triage.minimize import drop_records, minimize
from fuzz.triage.passes import blame_pass
from fuzz.triage.patterns import Listing
from fuzz.triage.problem import Problem, still_hangs
from fuzz.triage.symptoms import SymptomClass, message_of
from fuzz.triage.traits import pattern_of, pattern_of_types
from fuzz.triage.triage import Failure, Triage, pinned, settings_of
from generators.build import Generated, generate
from generators.recipe import Profile
from oracles.judge import is_shared, judge
from oracles.subject import with_any_arguments
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.source import subjects_in

Shrinker = Callable[[Toolchain, Profile, Generated, Result, float], tuple[Generated, Result]]
_SHRINK_SECONDS = 60.0
_NARROW_PATTERNS = 2  # A bug that has this many and is met again gets loose ones.
_REJUDGINGS = 3
_MOST_INSTRUCTIONS = 30  # A larger kernel has run out of time, and may have any pattern by chance.


@dataclass
class Report:
    hits: list[str] = field(default_factory=list)
    discovery: Discovery | None = None
    rest: Failure | None = None  # What is still to be investigated.
    arms: tuple[str, ...] = ()  # The features and settings that the discovery needs.
    is_unconfirmed: bool = False  # It did not fail again.


@dataclass
class Investigator:
    triage: Triage
    shrink: Shrinker = drop_records

    @cached_property
    def _library(self) -> Toolchain | None:
        """The libLLVM that an llc is linked with. It compiles a small kernel in a tenth of llc's time to start."""
        tools = self.triage.tools
        if (files := tools.compiler.files())[1:] and not tools.setup.opt and not tools.baseline:
            with suppress(UserError):
                return Toolchain(replace(tools.setup.emulated(), compiler=str(files[1])))
        return None

    def close(self) -> None:
        if library := self.__dict__.pop("_library", None):
            library.close()

    def investigate(self, failure: Failure) -> Report:
        triage, tools = self.triage, self.triage.tools.on(failure.device)
        case = with_any_arguments(subjects_in(failure.text)[0], tools.release)
        # Alone, from its text, and with nothing carried over from generating it.
        result = _failure_of(tools, case, failure.verdict)
        if result is None or is_shared(tools, case, result):
            return Report(is_unconfirmed=result is None)
        failing = generate(failure.recipe, pinned(triage.profile, case)) if failure.recipe else None
        if failing and failing.case.text(tools.release) != failure.text:  # Its repairs can depend on their order.
            again = _judged(tools, failing.case, result.verdict)
            failing = failing if again.symptom == result.symptom else None
        if failing and not failure.suspect:  # Other failures may have been minimized since this one was saved.
            hits, rest = triage.explain(failing, result)
            if hits or rest is None or rest.suspect or rest.recipe != failing.recipe:
                return Report(hits, rest=rest)
        reduced, problem = self._minimized(failing.case if failing else case, failing, result)
        if problem.case.size > _MOST_INSTRUCTIONS and not _failure_of(tools, problem.case, result.verdict):
            return Report(is_unconfirmed=True)  # It depends on the compiler's past, which is why it did not shrink.
        report = self._classified(failure, reduced.case if reduced else case, problem)
        features = set(reduced.draft.features.values()) if reduced else set()
        report.arms = (*sorted(features), *set(settings_of(case)) & set(settings_of(problem.case)))
        if report.discovery and not failure.is_retry and not Listing(case).matches(report.discovery.pattern):
            report.rest = replace(failure, is_retry=True)  # Minimizing slipped to another bug, and next time will not.
        return report

    def _minimized(self, case: Case, generated: Generated | None, result: Result) -> tuple[Generated | None, Problem]:
        """Shrinks with quicker tools, and has the real ones confirm the result.

        Each fault on a GPU costs a context, and each start of llc or ptxas more than a small kernel does.
        """
        tools = self.triage.tools.on(result.device)
        stand_in = (self._library or tools).emulated()
        stand_in.validates_wrong_code = False
        is_other = self._library is not None or tools.has_hardware(case.target)
        can_stand_in = stand_in.accepts(case.codegen)
        likewise = _judged(stand_in, case, result.verdict) if can_stand_in and is_other else result
        if can_stand_in and _alike(likewise, result):
            reduced, problem = self._shrunk(stand_in, case, generated, likewise)
            if _alike(real := _judged(tools, problem.case, result.verdict), result):
                return reduced, Problem(tools, problem.case, real)
        return self._shrunk(tools, case, generated, result)

    def _shrunk(
        self, tools: Toolchain, case: Case, generated: Generated | None, result: Result
    ) -> tuple[Generated | None, Problem]:
        """First by whole records, which gives the first of the two, and then by passes over the IR."""
        deadline, start = time.monotonic() + _SHRINK_SECONDS, Listing(case)
        absent = [bug.pattern for bug in self.triage.bugs if bug.explains(result) and not start.matches(bug.pattern)]

        def is_allowed(candidate: Case) -> bool:
            """One that takes on another bug's pattern has probably slipped to that bug."""
            return not any(map(Listing(candidate).matches, absent))

        if generated:
            smaller, still = self.shrink(tools, pinned(self.triage.profile, case), generated, result, deadline)
            generated = smaller if is_allowed(smaller.case) else None
            case, result = (smaller.case, still) if generated else (case, result)
        problem = Problem(tools, case, result, deadline, is_allowed)
        minimize(problem)
        return generated, problem

    def _listed(self, failure: Failure, case: Case, result: Result) -> Bug | None:
        """Nothing can be taken out of a minimized kernel without curing it, so to have the pattern is enough."""
        listing, fingerprint = Listing(case), Fingerprint.of(case, result, None)
        is_minimal = case.size <= _MOST_INSTRUCTIONS
        for bug in self.triage.bugs:
            is_cleared = bug.name == failure.suspect and bug.fingerprint and fingerprint.is_like(bug.fingerprint)
            patterns = filter(None, (bug.pattern, bug.minimized) if is_minimal else ())
            if bug.known and bug.explains(result) and (is_cleared or any(map(listing.matches, patterns))):
                return bug
        return None

    def _classified(self, failure: Failure, original: Case, problem: Problem) -> Report:
        tools, case, result = self.triage.tools, problem.case, problem.result
        if listed := self._listed(failure, case, result):
            return Report([listed.finding])
        blame = blame_pass(tools, case, result)
        fingerprint, summary = Fingerprint.of(case, result, blame.name), summary_of(case, result)
        kin = kin_of(fingerprint, self.triage.bugs)
        if any(bug.name == failure.suspect for bug in kin):
            return Report([kin[0].finding])
        shared = set(fingerprint.traits).intersection(*(bug.fingerprint.traits for bug in kin if bug.fingerprint))
        pattern = pattern_of(case, original, len(kin) >= _NARROW_PATTERNS, {one for one in shared if " " in one})
        if len(kin) >= _NARROW_PATTERNS and not any(
            bug.fingerprint and fingerprint.is_like(bug.fingerprint) for bug in kin
        ):
            pattern = pattern_of_types(case) or pattern
        files = {"repro.ll": case.text(tools.release)}
        if not kin or deserves_a_better_repro(kin[0], fingerprint):
            with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
                export(tools, case, result, failure.text, Path(folder), summary, blame)
                files = {path.name: path.read_text() for path in Path(folder).iterdir()}
        return Report(discovery=Discovery(result.verdict, summary, message_of(result), pattern, fingerprint, files))


def _judged(tools: Toolchain, case: Case, earlier: Verdict) -> Result:
    return (earlier is Verdict.HANG and still_hangs(tools, case)) or judge(tools, case)


def _failure_of(tools: Toolchain, case: Case, earlier: Verdict) -> Result | None:
    results = (_judged(tools, case, earlier) for _ in range(_REJUDGINGS))
    return next((one for one in results if one.verdict.is_finding), None)


def _alike(first: Result, second: Result) -> bool:
    """A GPU and the emulator word a fault differently, and a GPU tolerates some."""
    if first.executor != second.executor:
        return first.verdict is second.verdict
    return SymptomClass.of(first) == SymptomClass.of(second)
