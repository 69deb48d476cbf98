"""The corpus that a campaign grows: the kernels that reached new code in LLVM, or the code that it aims at.

A set of edges is an integer with a bit for each. Only the coordinator has the corpus, and each batch is sent its part.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from typing import NamedTuple

from generators.recipe import Recipe

_MOST_ON_TARGET = 300  # Seeds that are kept only for reaching the aim. With more, the least tried would be luck.
_MOST_SAMPLES = 300  # Kept for no reason, where there are no edges to choose by.
_MOST_GAIN = 8  # The first kernels reach hundreds of edges, which says nothing about them.
_UNCOMPARED = 0.2  # The worth of such a seed, whose mutants are mostly undefined too.
SMALL = 30  # Instructions. At the aim, a larger seed is worth less: few changes to it touch what matters.
_PULL = 100.0  # How much likelier a parent is at the aim than far from it.
ON_TARGET, DIFFERS = 2.0, 3.0  # Nearness. Below 1, it is the share of the changed functions' edges that were taken.


class Aim(NamedTuple):
    """A patch. Without a coverage build it has no edges, and only a difference from the baseline shows it."""

    lines: int = 0  # The edges of the changed lines.
    functions: int = 0  # And of the functions around them.

    def nearness(self, edges: int, differs: bool) -> float:
        if differs or edges & self.lines:
            return DIFFERS if differs else ON_TARGET
        return (edges & self.functions).bit_count() / (self.functions.bit_count() or 1)


@dataclass
class Seed:
    text: str  # A case file.
    recipe: Recipe | None  # A mutant of the IR has none.
    is_compared: bool
    nearness: float = 0.0
    size: int = 0  # In instructions.
    gain: int = 0  # The edges that were new with it.
    tries: int = 0  # How often it has been a parent.

    @property
    def weight(self) -> float:
        """New seeds come first."""
        worth = 1 + min(self.gain, _MOST_GAIN) if self.is_compared else _UNCOMPARED
        worth *= (SMALL / max(self.size, SMALL)) ** 2 if self.nearness >= ON_TARGET else 1
        return float(worth * _PULL**self.nearness / (1 + self.tries) ** 2)

    def rivals(self, other: Seed) -> bool:
        """Whether, with no new edge on either side, it leaves no need for the other."""
        is_as_small = self.nearness < ON_TARGET or self.size <= max(other.size, SMALL)
        return not self.gain and self.nearness == other.nearness and is_as_small


class Reach(NamedTuple):
    compiled: int = 0  # The edges of any compile.
    compared: int = 0  # Those of kernels that were then run and compared.

    def news(self, edges: int, is_compared: bool) -> int:
        return edges & ~(self.compared if is_compared else self.compiled)


@dataclass
class Corpus:
    reach: Reach = field(default_factory=Reach)
    seeds: list[Seed] = field(default_factory=list)

    def admit(self, seed: Seed, edges: int) -> bool:
        seed.gain = self.reach.news(edges, seed.is_compared).bit_count()
        rivals = sum(one.rivals(seed) for one in self.seeds) if not seed.gain else 0
        most = _MOST_ON_TARGET if seed.nearness >= ON_TARGET else 0 if edges else _MOST_SAMPLES
        if not seed.gain and rivals >= most:
            return False
        self.reach = Reach(self.reach.compiled | edges, self.reach.compared | (edges if seed.is_compared else 0))
        self.seeds.append(seed)
        return True

    def parents(self, source: random.Random, count: int) -> tuple[Seed, ...]:
        chosen = source.choices(self.seeds, [one.weight for one in self.seeds], k=count)
        for seed in chosen:
            seed.tries += 1
        return tuple(chosen)
