"""Steers generated kernels around the bugs that are known, and says which of them a failure is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fuzz.triage.bugs import Bug
from fuzz.triage.patterns import Listing
from fuzz.triage.symptoms import SymptomClass
from generators.build import Draft, Generated, draft, generate
from generators.recipe import MIXED, Profile, Recipe
from oracles.judge import is_shared, judge
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_UNSTEERED = 16  # One recipe in this many keeps its known bugs, so that they are still met and counted.
_STEERING_ROUNDS = 4
_LEAST_RELIABILITY = 0.25
_AUDITS = tuple(4**power for power in range(1, 12))  # The hits of a pattern that are minimized all the same.


@dataclass(frozen=True)
class Failure:
    """A failing case that no pattern explains yet. The text is enough; a recipe makes it quicker to minimize."""

    text: str
    verdict: Verdict
    signature: str
    recipe: Recipe | None = None
    suspect: str = ""  # The bug that its pattern says it is, if this is an audit of that pattern.
    is_retry: bool = False
    device: str = ""  # The kind of GPU that it failed on.

    @property
    def family(self) -> str:
        return self.recipe.family if self.recipe else MIXED


class Explanation(NamedTuple):
    hits: list[str]  # Findings and listed bugs, by name.
    rest: Failure | None


def settings_of(case: Case) -> tuple[str, ...]:
    codegen = case.codegen
    return f"arch={codegen.arch}", f"level={codegen.level}", f"passes={codegen.passes}"


def pinned(profile: Profile, case: Case) -> Profile:
    """The profile under which a case's recipe gets the case's options, whatever chose them."""
    arch, codegen = case.codegen.arch, case.codegen
    architectures = {arch: profile.architectures[arch]} if arch in profile.architectures else profile.architectures
    return replace(profile, architectures=architectures, level=codegen.level, passes=codegen.passes)


def without_bugs(recipe: Recipe, profile: Profile, bugs: Sequence[Bug]) -> Draft:
    """Skips the records that make a kernel match the bugs' patterns. Others may then build differently."""
    current = draft(recipe, profile)
    for _ in range(_STEERING_ROUNDS if bugs else 0):
        listing = Listing(current.case, current.owners)
        records = {
            record for bug in bugs if listing.matches(bug.pattern) for record in listing.records_to_drop(bug.pattern)
        }
        if not records:
            break
        current = draft(
            replace(current.recipe, skipped=current.recipe.skipped | {record - 1 for record in records}), profile
        )
    return current


@dataclass
class Triage:
    tools: Toolchain
    profile: Profile
    bugs: list[Bug]  # The listed ones that this compiler has, and the run's own.
    _matched: Counter[str] = field(default_factory=Counter)  # Kernels that had each pattern.
    _met: Counter[str] = field(default_factory=Counter)  # And those that then failed with it.

    def _reliability(self, bug: Bug) -> float:
        return (self._met[bug.name] + 1) / (self._matched[bug.name] + 1)

    def avoided(self, recipe: Recipe) -> list[Bug]:
        """A finding's pattern is a guess, and is avoided only while the kernels that have it often fail."""
        if (recipe.header[-1] + 1) % _UNSTEERED == 0:
            return []
        return [
            bug for bug in self.bugs if (bug.is_avoided if bug.known else self._reliability(bug) > _LEAST_RELIABILITY)
        ]

    def generate(self, recipe: Recipe, profile: Profile | None = None) -> Generated:
        """Builds a recipe, most of the time without what is known to fail."""
        profile = profile or self.profile
        steered = without_bugs(recipe, profile, self.avoided(recipe))
        generated = generate(steered.recipe, profile, steered)
        self.count_matches(generated.case)
        return generated

    def count_matches(self, case: Case) -> None:
        if found := [bug for bug in self.bugs if not bug.known]:
            listing = Listing(case)
            self._matched.update(bug.name for bug in found if listing.matches(bug.pattern))

    def failure(self, case: Case, result: Result, recipe: Recipe | None = None) -> Failure:
        return Failure(case.text(self.tools.release), result.verdict, result.signature, recipe, device=result.device)

    def explain(self, failing: Generated, result: Result) -> Explanation:
        """The bugs behind a failure. With one that is already known taken out, another may show."""
        hits: list[str] = []
        while result.verdict.is_finding and not is_shared(self.tools, failing.case, result):
            bug, rest = self._attribute(failing, result)
            if rest is None:
                return Explanation(hits, self.failure(failing.case, result, failing.recipe))
            if bug:
                self._met[bug.name] += 1
                # A pattern can be wider than its bug, and then taking it out cures other bugs too.
                if SymptomClass.of(result).is_vague and self._met[bug.name] in _AUDITS:
                    audit = replace(self.failure(failing.case, result, failing.recipe), suspect=bug.name)
                    return Explanation(hits, audit)
                hits.append(bug.finding)
            failing, result = rest
        return Explanation(hits, None)

    def _attribute(self, failing: Generated, result: Result) -> tuple[Bug | None, tuple[Generated, Result] | None]:
        """The bug that a failure is, if it goes away with that bug's pattern; and the kernel that is left."""
        listing, profile = Listing(failing.case, failing.draft.owners), pinned(self.profile, failing.case)
        suspects = [bug for bug in self.bugs if bug.explains(result) and listing.matches(bug.pattern)]
        suspects.sort(key=self._reliability, reverse=True)
        left: dict[frozenset[int], tuple[Generated, Result] | None] = {failing.recipe.skipped: None}
        rest = None
        singly = [[bug] for bug in suspects]
        for taken in [*singly, suspects] if len(suspects) > 1 else singly:
            steered = without_bugs(failing.recipe, profile, taken)
            if steered.recipe.skipped not in left:
                smaller = generate(steered.recipe, profile, steered)
                left[steered.recipe.skipped] = (
                    smaller,
                    judge(self.tools.on(result.device), smaller.case, smaller.expectation),
                )
            rest = left[steered.recipe.skipped]
            if rest and rest[1].symptom != result.symptom:
                return taken[0], rest
        return None, rest  # If it fails without all of them, the smaller kernel is the one to go on with.
