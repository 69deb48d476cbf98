"""Minimizes a failure, and says what it is: a listed bug, probably one, a variant or a new finding."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzz.queries.elements import Index
from fuzz.triage.attribution import Failing
from fuzz.triage.bugs import kin_of
from fuzz.triage.export import export
from fuzz.triage.folders import Discovery, deserves_a_better_repro
from fuzz.triage.generalizing import query_of
from fuzz.triage.grouping import summary_of
from fuzz.triage.minimize import Shrinker, drop_records, minimize
from fuzz.triage.output import with_output
from fuzz.triage.peers import Opinion
from fuzz.triage.problem import Problem, fails_alike, still_hangs
from fuzz.triage.symptoms import SymptomClass, Symptoms
from fuzz.triage.triage import Count, Failure, Triage, pinned, settings_of
from generators.build import Generated, generate
from generators.recipe import Recipe
from oracles.judge import is_shared, judge
from oracles.subject import with_any_arguments
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.source import saved_subject

_SHRINK_SECONDS, _HURRIED_SECONDS = 60.0, 10.0
_NARROW_QUERIES = 2  # A bug that has this many and is met again gets loose ones.
_REJUDGINGS = 3
_MOST_INSTRUCTIONS = 30  # A larger kernel has run out of time, and may have any shape by chance.


@dataclass
class Report:
    hits: list[Count] = field(default_factory=list)
    discovery: Discovery | None = None
    failures: list[Failure] = field(default_factory=list)  # What is still to be investigated.
    sample: str = ""  # The minimized case, if the first hit is only probable.
    arms: tuple[str, ...] = ()  # The features and settings that the discovery needs.
    is_unconfirmed: bool = False  # It did not fail again.
    size: int = 0  # Of the kernel, if it came to minimizing.
    is_put_off: bool = False  # Minimizing it is slow, and was given up for now.


@dataclass
class Investigator:
    triage: Triage
    shrink: Shrinker = drop_records

    def investigate(self, failure: Failure, is_hurried: bool = False) -> Report:
        triage, tools = self.triage, self.triage.tools.on(failure.device)
        if is_hurried and failure.verdict is Verdict.HANG:
            return Report(is_put_off=True)
        case = with_any_arguments(saved_subject(failure.text), tools.release)
        # Alone, from its text, with the full time, and with nothing carried over from generating it.
        result = _failure_of(tools.cold(), case)
        if result is None or is_shared(tools, case, result):
            return Report(is_unconfirmed=result is None)
        if not failure.suspect and not failure.is_retry:  # Other failures may have been minimized since.
            hits, failures = triage.explain(case, result, bugs=[bug for bug in triage.bugs if not bug.known])
            if hits:
                return Report(hits, failures=[replace(one, family=failure.family) for one in failures])
        generated = self._rebuilt(failure.recipe, case) if failure.recipe else None
        if generated and generated.case.text(tools.release) != failure.text:  # It is steered in another way by now.
            generated = None
        if not (shrunk := self._minimized(generated.case if generated else case, generated, result, is_hurried)):
            return Report(size=case.size, is_put_off=True)
        reduced, problem = shrunk
        if problem.case.size > _MOST_INSTRUCTIONS and not _fails_again(tools, problem.case, result.verdict):
            return Report(is_unconfirmed=True)  # It depends on the compiler's past, which is why it did not shrink.
        minimized = Failing(tools, problem.case, problem.result, problem.case.size <= _MOST_INSTRUCTIONS)
        report = self._classified(failure, reduced.case if reduced else case, minimized)
        features = set(reduced.draft.features.values()) if reduced else set()
        report.size = case.size
        report.arms = (*sorted(features), *set(settings_of(case)) & set(settings_of(problem.case)))
        if report.discovery and not failure.is_retry and not report.discovery.query.sites(Index(case, tools.release)):
            # Minimizing slipped to another bug, and next time will not.
            report.failures.append(replace(failure, is_retry=True, counted=None))
        return report

    def _rebuilt(self, recipe: Recipe, like: Case) -> Generated:
        """A variant may have another selector than it was generated for."""
        generated = generate(recipe, pinned(self.triage.profile, like), self.triage.steering(recipe))
        generated = generated.with_codegen(replace(generated.case.codegen, global_isel=like.codegen.global_isel))
        return replace(generated, case=generated.case.whole())

    def _minimized(
        self, case: Case, generated: Generated | None, result: Result, is_hurried: bool
    ) -> tuple[Generated | None, Problem] | None:
        """Shrinks with quicker tools, and has the real ones confirm the result. None if it is hurried and they cannot.

        Each fault on a GPU costs a context, and each start of llc or ptxas more than a small kernel does.
        """
        if is_hurried and result.verdict is Verdict.HANG:
            return None
        tools = self.triage.tools.on(result.device)
        stand_in = tools.quick().emulated().screening(result)
        stand_in.validates_wrong_code = False
        is_other = stand_in.compiler is not tools.compiler or tools.has_hardware(case.target)
        likewise = _judged(stand_in, case, result.verdict) if is_other else result
        if _alike(likewise, result):
            deadline = time.monotonic() + (_HURRIED_SECONDS if is_hurried else _SHRINK_SECONDS)
            reduced, problem = self._shrunk(stand_in, case, generated, likewise, deadline)
            if is_hurried and time.monotonic() > deadline:
                return None
            if _alike(real := _judged(tools.cold(), problem.case, result.verdict), result):
                return reduced, Problem(tools, problem.case, real)
        if is_hurried and is_other:
            return None
        return self._shrunk(tools.cold(), case, generated, result, time.monotonic() + _SHRINK_SECONDS)

    def _shrunk(
        self, tools: Toolchain, case: Case, generated: Generated | None, result: Result, deadline: float
    ) -> tuple[Generated | None, Problem]:
        """First by whole records, which gives the first of the two, and then by passes over the IR."""
        start, like = Index(case, tools.release), result
        bugs = [bug for bug in self.triage.bugs if bug.explains(result)]
        absent = [shape for bug in bugs for shape in bug.avoided if not shape.sites(start)]
        stays_new = self._new_to_this_build(case, result)

        def is_allowed(candidate: Case) -> bool:
            """One that takes on a shape that mostly fails with another bug has probably slipped to that bug."""
            index = Index(candidate, tools.release)
            return not any(shape.sites(index) for shape in absent)

        def attempt(recipe: Recipe, most: int) -> tuple[Generated, Result] | None:
            smaller = self._rebuilt(recipe, case)
            if smaller.case.size > most or not is_allowed(smaller.case):
                return None
            same = fails_alike(tools, smaller.case, like, smaller.expectation)
            return (smaller, same) if same and stays_new(smaller.case, same) else None

        if generated:
            generated, result = self.shrink(attempt, generated, result, deadline)
        problem = Problem(
            tools, generated.case if generated else case, result, deadline, is_allowed, stays_new=stays_new
        )
        minimize(problem)
        return generated, problem

    def _new_to_this_build(self, case: Case, result: Result) -> Callable[[Case, Result], bool]:
        """A test that keeps a failure from slipping to a listed bug, if the nearest other compiler does not share it.

        Once that compiler passes a smaller case, it must go on passing.
        """
        peers = self.triage.attributor.peers
        is_listed = any(bug.known and not bug.is_recorded_here and bug.explains(result) for bug in self.triage.bugs)
        peer = next(iter(peers), None) if is_listed else None
        last = peers.ask(peer, case, result) if peer else Opinion.ALIKE

        def stays_new(smaller: Case, same: Result) -> bool:
            nonlocal last
            if peer is None or last is Opinion.ALIKE:
                return True
            now = peers.ask(peer, smaller, same)
            is_kept = now is Opinion.PASSES or (now is not Opinion.ALIKE and last is not Opinion.PASSES)
            last = now if is_kept else last
            return is_kept

        return stays_new

    def _classified(self, failure: Failure, original: Case, minimized: Failing) -> Report:
        triage, tools, case, result = self.triage, minimized.tools, minimized.case, minimized.result
        attributor, listed = triage.attributor, [bug for bug in triage.bugs if bug.known]
        hit = attributor.attribute(minimized, listed).hit
        if hit := hit or attributor.in_a_new_shape(minimized, listed, failure.suspect):
            return Report([Count.of(hit)], sample=case.text(tools.release) if hit.doubt else "")
        fingerprint = attributor.fingerprint(minimized)
        kin, summary = kin_of(fingerprint, triage.bugs), summary_of(case, result)
        if any(bug.name == failure.suspect for bug in kin):
            return Report([Count(kin[0].finding)])
        shared = set(fingerprint.traits).intersection(*(bug.fingerprint.traits for bug in kin if bug.fingerprint))
        query = query_of(case, original, tools.release, len(kin) >= _NARROW_QUERIES, shared)
        case, result = with_output(tools.cold(), case, result)
        fingerprint, files = replace(fingerprint, size=case.size), {"repro.ll": case.text(tools.release)}
        if not kin or deserves_a_better_repro(kin[0], fingerprint):
            with tempfile.TemporaryDirectory(prefix="warpsmith-") as folder:
                export(tools.cold(), case, result, failure.text, Path(folder), summary, minimized.blame)
                files = {path.name: path.read_text() for path in Path(folder).iterdir()}
        recorded_on = (tools.identity,) if tools.setup.is_plain else ()
        culprit = minimized.blame.culprit
        discovery = Discovery(
            result.verdict, summary, Symptoms.of(result), query, fingerprint, files, culprit, recorded_on
        )
        return Report(discovery=discovery)


def _judged(tools: Toolchain, case: Case, earlier: Verdict) -> Result:
    return (earlier is Verdict.HANG and still_hangs(tools, case)) or judge(tools, case)


def _failure_of(tools: Toolchain, case: Case) -> Result | None:
    results = (judge(tools, case) for _ in range(_REJUDGINGS))
    return next((one for one in results if one.verdict.is_finding), None)


def _fails_again(tools: Toolchain, case: Case, earlier: Verdict) -> bool:
    return bool((earlier is Verdict.HANG and still_hangs(tools, case)) or _failure_of(tools, case))


def _alike(first: Result, second: Result) -> bool:
    """A GPU and the emulator word a fault differently, and a GPU tolerates some."""
    if first.executor != second.executor:
        return first.verdict is second.verdict
    return SymptomClass.of(first) == SymptomClass.of(second)
