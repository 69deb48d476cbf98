"""Generates kernels around the bugs that are known, and counts each failure toward the bugs that it is."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fuzz.queries.elements import Index
from fuzz.queries.sieve import Sieve
from fuzz.triage.attribution import Attributor, Certainty, Failing, Hit
from fuzz.triage.bugs import Bug, Shape
from fuzz.triage.steering import Steering
from fuzz.triage.symptoms import SymptomClass
from generators.build import Generated, generate
from generators.recipe import MIXED, Profile, Recipe
from oracles.judge import is_shared
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

# One recipe in this many keeps a bug's shapes. On a build that its entry was not recorded on, a new bug may be there.
_UNSTEERED, _UNSTEERED_ELSEWHERE = 16, 2
_LEAST_RELIABILITY = 0.25
# The hits of a bug, in one worker, that are minimized all the same.
_SAMPLES = {
    Certainty.CONFIRMED: {4**power for power in range(1, 12)},
    Certainty.PROBABLE: {1, 2, *(4**power for power in range(1, 12))},
}


@dataclass(frozen=True)
class Failure:
    """A failing case to minimize. The text is enough; a recipe makes that quicker."""

    text: str
    verdict: Verdict
    signature: str
    recipe: Recipe | None = None
    suspect: str = ""  # If it is a sample of a bug's hits, that bug.
    is_retry: bool = False
    device: str = ""  # The kind of GPU that it failed on.
    family: str = MIXED
    counted: tuple[str, str] | None = None  # The finding and the certainty that a sample is counted under for now.


class Count(NamedTuple):
    """A hit, as it is sent between processes."""

    finding: str
    certainty: Certainty = Certainty.CONFIRMED
    doubt: str = ""

    @staticmethod
    def of(hit: Hit) -> Count:
        return Count(hit.bug.finding, hit.certainty, hit.doubt)


class Explanation(NamedTuple):
    hits: list[Count]
    failures: list[Failure]  # What no bug explains, and samples of the hits.


def settings_of(case: Case) -> tuple[str, ...]:
    codegen = case.codegen
    return f"arch={codegen.arch}", f"level={codegen.level}", f"passes={codegen.passes}"


def pinned(profile: Profile, case: Case) -> Profile:
    """The profile under which a case's recipe gets the case's options, whatever chose them."""
    return replace(profile.on(case.codegen.arch), level=case.codegen.level, passes=case.codegen.passes)


@dataclass
class Triage:
    tools: Toolchain
    profile: Profile
    bugs: list[Bug]  # The listed ones that this compiler has, and the run's own.
    _matched: Counter[str] = field(default_factory=Counter)  # Kernels that had the shape of each of the run's own.
    _met: Counter[str] = field(default_factory=Counter)  # And those that then failed with it.
    _hits: Counter[tuple[str, Certainty]] = field(default_factory=Counter)

    @cached_property
    def attributor(self) -> Attributor:
        return Attributor(self.tools)

    @cached_property
    def _listed_shapes(self) -> dict[int, Sieve[str]]:
        """By how many kernels it takes for one to be left unsteered."""
        shapes: dict[int, dict[Shape, str]] = defaultdict(dict)
        for bug in self.bugs:
            for shape in bug.avoided if bug.known else ():
                shapes[_UNSTEERED if bug.is_recorded_here else _UNSTEERED_ELSEWHERE][shape] = bug.finding
        return {period: Sieve(list(own.items())) for period, own in shapes.items()}

    def steering(self, recipe: Recipe) -> Steering:
        """The shape of one of the run's own findings is a guess, and is avoided only while it often fails."""

        def is_reliable(bug: Bug) -> bool:
            return (self._met[bug.name] + 1) / (self._matched[bug.name] + 1) > _LEAST_RELIABILITY

        turn = recipe.header[-1] + 1
        found = [bug for bug in self.bugs if not bug.known and is_reliable(bug)] if turn % _UNSTEERED else []
        shapes = {shape: bug.finding for bug in found for shape in bug.avoided}
        sieves = [sieve for period, sieve in self._listed_shapes.items() if turn % period]
        return Steering(list(shapes.items()), self.tools.release, sieves)

    def generate(self, recipe: Recipe, profile: Profile | None = None, steering: Steering | None = None) -> Generated:
        """Builds a recipe, most of the time without what is known to fail."""
        generated = generate(recipe, profile or self.profile, steering or self.steering(recipe))
        if found := [bug for bug in self.bugs if not bug.known]:
            index = Index(generated.case, self.tools.release)
            self._matched.update(bug.name for bug in found if bug.matching(index))
        return generated

    def failure(self, case: Case, result: Result, recipe: Recipe | None = None) -> Failure:
        text, family = case.whole().text(self.tools.release), recipe.family if recipe else MIXED
        return Failure(text, result.verdict, result.signature, recipe, device=result.device, family=family)

    def explain(
        self, case: Case, result: Result, recipe: Recipe | None = None, bugs: Sequence[Bug] | None = None
    ) -> Explanation:
        """The bugs behind a failure, of these or else of all that it knows."""
        bugs, found = self.bugs if bugs is None else bugs, Explanation([], [])

        def failure(one: Failing) -> Failure:
            whole = self.failure(one.case, one.result, recipe)
            return whole if one.case is case else replace(whole, recipe=None)

        if is_shared(self.tools, case, result):
            return found
        first = Failing(self.tools.on(result.device).screening(result), case, result)
        for hit, subject in self.attributor.causes(first, lambda _: bugs):
            if hit:
                found.hits.append(count := Count.of(hit))
                if self._is_sample(hit, subject.result):
                    found.failures.append(replace(failure(subject), suspect=hit.bug.name, counted=count[:2]))
            elif subject.case is case or not is_shared(self.tools, subject.case, subject.result):
                found.failures.append(failure(subject))
        return found

    def _is_sample(self, hit: Hit, result: Result) -> bool:
        """Replacing a bug's sites can cure another bug too, so hits whose symptom says little are spot-checked."""
        self._met[hit.bug.name] += 1
        self._hits[key := (hit.bug.name, hit.certainty)] += 1
        return bool(hit.doubt or SymptomClass.of(result).is_vague) and self._hits[key] in _SAMPLES[hit.certainty]
