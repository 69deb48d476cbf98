"""Counts the distinct bugs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fuzz.census.causes import OUTSIDE_LLVM, Cause, Effect, Fate
from warpsmith.backends.targets import TARGETS


@dataclass(frozen=True)
class Line:
    """A line of the table of counts."""

    title: str
    causes: Sequence[Cause]

    @property
    def bugs(self) -> int:
        return len(self.causes)

    @property
    def effects(self) -> Counter[Effect]:
        return Counter(cause.effect for cause in self.causes)

    @property
    def ordinary(self) -> int:
        return sum(cause.is_ordinary for cause in self.causes)

    @property
    def reported(self) -> int:
        return sum(cause.is_reported for cause in self.causes)

    @property
    def on_hardware(self) -> int:
        return sum(cause.fails_on_hardware for cause in self.causes)

    @property
    def behind_assertions(self) -> int:
        """Wrong code that a build with assertions stops at."""
        wrong = (cause for cause in self.causes if cause.latest_effect is Effect.WRONG_CODE)
        return sum(
            any(effect is Effect.CRASH and cause.builds[name].has_assertions for name, effect in cause.effects.items())
            for cause in wrong
        )

    def fates(self, compiler: str) -> Counter[Fate]:
        return Counter(cause.fate(compiler) for cause in self.causes)


@dataclass(frozen=True)
class Tally:
    targets: list[Line]
    total: Line
    wrong: Line
    outside: list[Line]
    variants: int
    twins: int  # Entries that are no variants, but have another's cause.

    @staticmethod
    def of(causes: Sequence[Cause]) -> Tally:
        counted = [cause for cause in causes if cause.is_counted]
        of_llvm = [cause for cause in counted if not cause.is_outside_llvm]
        others = [shape.bug for cause in causes for shape in cause.others]

        def lines(titles: Sequence[str]) -> list[Line]:
            every = (Line(title, [cause for cause in counted if cause.main.section == title]) for title in titles)
            return [line for line in every if line.bugs]

        return Tally(
            targets=lines([target.title for target in TARGETS.values()]),
            total=Line("All of LLVM", of_llvm),
            wrong=Line("Wrong code alone", [cause for cause in of_llvm if cause.effect is Effect.WRONG_CODE]),
            outside=lines(OUTSIDE_LLVM),
            variants=sum(bool(bug.variant_of) for bug in others),
            twins=sum(not bug.variant_of for bug in others),
        )
