"""Divides a campaign's work between its sources of kernels, by what each has lately found or reached."""

from __future__ import annotations

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from generators.recipe import ENUMERATED, MUTATED

KERNEL_WORK = 150  # What a kernel costs beside its instructions, in instructions. A clock would make runs differ.
_TRIAGE_WORK, _TRIES = 4_000, 60  # A finding's export, and how many times minimizing goes over each instruction.
_HALF_LIFE = 500_000  # Of work.
_LEAST_WORK = 2_000  # A source counts as having done this much more, so that luck does not decide.


class Source(StrEnum):
    RANDOM = "random"
    ENUMERATION = "enumeration"
    MUTATION = "mutation"

    @staticmethod
    def of(family: str) -> Source:
        return {ENUMERATED: Source.ENUMERATION, MUTATED: Source.MUTATION}.get(family, Source.RANDOM)


# The shares that no source loses. The rest goes by yield.
FLOORS = {Source.RANDOM: 0.4, Source.ENUMERATION: 0.4, Source.MUTATION: 0.05}
FLOORS_WITH_COVERAGE = {Source.RANDOM: 0.2, Source.ENUMERATION: 0.15, Source.MUTATION: 0.35}
FLOORS_AT_AIM = {Source.RANDOM: 0.1, Source.ENUMERATION: 0.1, Source.MUTATION: 0.7}


def triage_work(size: int) -> int:
    """Of minimizing a kernel of so many instructions. It counts against its source, which could else use up a run."""
    return _TRIAGE_WORK + _TRIES * size


@dataclass
class Scheduler:
    """Each count is by source, and fades."""

    kernels: dict[str, float] = field(default_factory=dict)
    work: dict[str, float] = field(default_factory=dict)
    earned: dict[str, float] = field(default_factory=dict)

    def observe(self, source: Source, reward: float, kernels: int = 0, work: int = 0) -> None:
        counts = self.kernels, self.work, self.earned
        for count, more in zip(counts, (kernels, work, reward), strict=True):
            count[source] = count.get(source, 0) + more
        if sum(self.work.values()) >= 2 * _HALF_LIFE:
            self.kernels, self.work, self.earned = ({name: one / 2 for name, one in old.items()} for old in counts)

    def shares(self, floors: Mapping[Source, float]) -> dict[Source, float]:
        """Of the work, among the sources that have a floor."""
        rates = {one: self.earned.get(one, 0) / (self.work.get(one, 0) + _LEAST_WORK) for one in floors}
        weights = rates if any(rates.values()) else floors
        spare = (1 - sum(floors.values())) / sum(weights.values())
        return {one: floor + spare * weights[one] for one, floor in floors.items()}

    def choose(self, floors: Mapping[Source, float], dice: random.Random) -> Source:
        """The source of the next batch. Each gets one before any is judged by its yield."""
        if untried := [one for one in floors if one not in self.kernels]:
            self.observe(untried[0], 0)
            return untried[0]
        costs = {
            one: (self.work[one] + _LEAST_WORK) / (self.kernels[one] + _LEAST_WORK / KERNEL_WORK / 4) for one in floors
        }
        shares = self.shares(floors)
        return dice.choices(list(shares), [share / costs[one] for one, share in shares.items()])[0]
