"""Decides what a failing generated kernel is: a known bug, one already found in this run, or a new finding."""

from __future__ import annotations

import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fuzz.triage.export import export
from fuzz.triage.known import Bug
from fuzz.triage.ledger import Ledger, digest, folder_name
from fuzz.triage.minimize import drop_records, minimize
from fuzz.triage.patterns import Listing, traits
from fuzz.triage.problem import Problem
from generators.build import Draft, Generated, draft, generate
from generators.recipe import Profile, Recipe
from oracles.judge import is_shared, judge
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

Shrinker = Callable[[Toolchain, Profile, Generated, Result, float], tuple[Generated, Result]]
_SHRINK_SECONDS = 60.0
_UNSTEERED = 16  # One recipe in this many keeps its known bugs, so that they are still met and counted.
_STEERING_ROUNDS = 4
_LEAST_RELIABILITY = 0.25
_VAGUE = re.compile(r"SIG\w+|exit status|free\(\)|malloc|double free|corrupted|munmap|ptxas: (Parsing error|SIG)")


@dataclass(frozen=True)
class Hit:
    bug: Bug
    minimized: tuple[Case, Result] | None = None  # If this failure is the one that made the finding.


def is_vague(result: Result) -> bool:
    """Whether different bugs are likely to share this signature."""
    return result.verdict in (Verdict.WRONG_CODE, Verdict.HANG) or _VAGUE.match(result.signature) is not None


def summary_of(minimized: Case, result: Result) -> str:
    return f"{result.signature}: {', '.join(traits(minimized))}" if is_vague(result) else result.signature


def without_bugs(recipe: Recipe, profile: Profile, bugs: list[Bug]) -> Draft:
    """Skips the records that make a kernel match the bugs' patterns. Others may then build differently."""
    current = draft(recipe, profile)
    for _ in range(_STEERING_ROUNDS * bool(bugs)):
        listing = Listing(current.case, current.owners)
        lines = {line for bug in bugs if listing.matches(bug.pattern) for line in listing.records_to_drop(bug.pattern)}
        if not lines:
            break
        current = draft(replace(current.recipe, skipped=current.recipe.skipped | {line - 1 for line in lines}), profile)
    return current


@dataclass
class Triage:
    tools: Toolchain
    profile: Profile
    known: list[Bug]
    ledger: Ledger
    out: Path
    _matched: Counter[Bug] = field(default_factory=Counter)  # Kernels with the pattern of one of this run's findings.
    _met: Counter[Bug] = field(default_factory=Counter)  # And those that then failed with it.

    def generate(self, recipe: Recipe) -> Generated:
        """Builds a recipe, most of the time without what is known to fail.

        A finding's pattern is a guess, and is avoided only while the kernels that have it often fail.
        """
        found = self.ledger.bugs()
        reliable = [bug for bug in found if self._met[bug] + 1 > _LEAST_RELIABILITY * self._matched[bug]]
        generated = self._without(recipe, self.known + reliable if (recipe.header[-1] + 1) % _UNSTEERED else [])
        if found:
            listing = Listing(generated.case)
            self._matched.update(bug for bug in found if listing.matches(bug.pattern))
        return generated

    def _without(self, recipe: Recipe, bugs: list[Bug]) -> Generated:
        steered = without_bugs(recipe, self.profile, bugs)
        return generate(steered.recipe, self.profile, steered)

    def _judged_without(self, failing: Generated, bugs: list[Bug]) -> tuple[Generated, Result]:
        smaller = self._without(failing.recipe, bugs)
        return smaller, judge(self.tools, smaller.case, smaller.expectation)

    def hits(self, failing: Generated, result: Result, deadline: float, shrink: Shrinker = drop_records) -> list[Hit]:
        """The bugs behind a failure. With one that is already known taken out, another may show."""
        if result.verdict is Verdict.INCONCLUSIVE and result.actual:  # A mismatch, though not surely a bug.
            text = failing.case.text(self.tools.release)
            self._save(f"inconclusive-{digest(text)}.ll", text)
        hits: list[Hit] = []
        while result.verdict.is_finding and not is_shared(self.tools, failing.case, result):
            with self.ledger.claim(result):
                bugs = self.known + self.ledger.bugs()
                bug, rest = self._attribute(failing, result, bugs)
                if bug is None and rest is None:
                    return [*hits, *self._investigate(failing, result, bugs, deadline, shrink)]
            if bug:
                hits.append(Hit(bug))
                self._met[bug] += 1
            if rest is None:
                break
            failing, result = rest
        return hits

    def _attribute(
        self, failing: Generated, result: Result, bugs: list[Bug]
    ) -> tuple[Bug | None, tuple[Generated, Result] | None]:
        """The bug that a failure is, if it goes away with that bug's pattern; and the kernel that is left."""
        listing = Listing(failing.case, failing.draft.owners)
        alike = [bug for bug in bugs if bug.explains(result)]
        suspects = [bug for bug in alike if listing.matches(bug.pattern)]
        if not is_vague(result) and (found := next((bug for bug in alike if not bug.known), None)):
            suspects.append(found)
            if not listing.matches(found.pattern):
                return found, None
        for taken in [[bug] for bug in suspects] + [suspects] * (len(suspects) > 1):
            rest = self._judged_without(failing, taken)
            if len(rest[0].recipe.skipped) == len(failing.recipe.skipped):
                continue
            if (rest[1].verdict, rest[1].signature) != (result.verdict, result.signature):
                return taken[0], rest
            if taken == suspects:  # It fails without all of them, so go on with the smaller kernel.
                return None, rest
        return None, None

    def _investigate(
        self, failing: Generated, result: Result, bugs: list[Bug], deadline: float, shrink: Shrinker
    ) -> list[Hit]:
        text = failing.case.text(self.tools.release)
        saved = self._save(f"unminimized-{digest(text)}.ll", text)
        result = judge(self.tools, failing.case)  # Alone, and with nothing carried over from generating it.
        if not result.verdict.is_finding:
            print(f"warpsmith: {saved} failed once, but not when it was judged again", file=sys.stderr)
            return []
        deadline = min(deadline, time.monotonic() + _SHRINK_SECONDS)
        problem = None
        if result.executor == "cuda":  # Each fault on a GPU costs a new context, so try without one first.
            emulated = self.tools.emulated()
            if (likewise := judge(emulated, failing.case)).verdict is result.verdict:
                problem = self._shrunk(emulated, failing, likewise, deadline, shrink)
                if judge(self.tools, problem.case).verdict is not result.verdict:
                    problem = None
        hit = self._classify(problem or self._shrunk(self.tools, failing, result, deadline, shrink), bugs)
        if hit.minimized:
            export(self.tools, *hit.minimized, text, hit.bug.repro.parent, hit.bug.summary)
        saved.unlink(missing_ok=True)
        return [hit]

    def _shrunk(
        self, tools: Toolchain, failing: Generated, result: Result, deadline: float, shrink: Shrinker
    ) -> Problem:
        failing, result = shrink(tools, self.profile, failing, result, deadline)
        start = Listing(failing.case)
        absent = [bug.pattern for bug in self.known if bug.explains(result) and not start.matches(bug.pattern)]
        # A candidate that takes on a known bug's pattern has probably slipped to that bug.
        problem = Problem(
            tools, failing.case, result, deadline, lambda case: not any(map(Listing(case).matches, absent))
        )
        minimize(problem)
        return problem

    def _classify(self, problem: Problem, bugs: list[Bug]) -> Hit:
        case, result, listing = problem.case, problem.result, Listing(problem.case)
        summary = summary_of(case, result)
        for bug in bugs:
            if bug.explains(result) and (listing.matches(bug.pattern) or bug.summary == summary):
                return Hit(bug)
        name = folder_name(result.verdict, summary)
        repro = self._save(f"{name}/repro.ll", case.text(self.tools.release))
        message = "^" + re.escape(f"{result.verdict}: {result.signature}") + "$"
        bug = Bug(name, result.verdict, message, tuple(traits(case).values()), repro, summary, known=False)
        self.ledger.add(bug)
        return Hit(bug, (case, result))

    def _save(self, name: str, text: str) -> Path:
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path
