"""The corpus that a campaign grows: the kernels that reached new code in LLVM, or the code that it aims at.

A set of edges is an integer with a bit for each. Only the coordinator has the corpus, and each batch is sent its part.
"""

from __future__ import annotations

import random
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

from generators.recipe import Recipe

_MOST_ON_TARGET = 20  # Seeds of one founder that are kept only for reaching the aim.
_MOST_SAMPLES = 300  # Kept for no reason, where there are no edges to choose by.
_MOST_GAIN = 8  # The first kernels reach hundreds of edges, which says nothing about them.
_UNCOMPARED = 0.2  # The worth of such a seed, whose mutants are mostly undefined too.
SMALL = 30  # Instructions. At the aim, a larger seed is worth less: few changes to it touch what matters.
_PULL = 100.0  # How much likelier a parent is with all the edges of the aim's functions than with none.
ON_TARGET, DIFFERS = 2.0, 3.0  # Nearness. Below 1, it is the share of the changed functions' edges that were taken.
_SHARES = {0.0: 1, ON_TARGET: 4, DIFFERS: 5}  # Of the parents, by tier. A difference may be a harmless one.


class Aim(NamedTuple):
    """A patch. Without a coverage build it has no edges, and only a difference from the baseline shows it."""

    lines: int = 0  # The edges of the changed lines.
    functions: int = 0  # And of the functions around them.

    def nearness(self, edges: int, differs: bool) -> float:
        if differs or edges & self.lines:
            return DIFFERS if differs else ON_TARGET
        return (edges & self.functions).bit_count() / (self.functions.bit_count() or 1)


def packed(text: str) -> bytes:
    return zlib.compress(text.encode())


@dataclass
class Seed:
    packed: bytes  # A case file, compressed. The inputs of an enumerated kernel take up to a megabyte.
    recipe: Recipe | None  # A mutant of the IR has none.
    is_compared: bool
    nearness: float = 0.0
    size: int = 0  # In instructions.
    founder: int = 0  # The generated kernel that it descends from, by its place in the seeded stream.
    shows_much: bool = True  # It passed, with most of its output compared.
    gain: int = 0  # The edges that were new with it.
    tries: int = 0  # How often it has been a parent.

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed).decode()

    @property
    def tier(self) -> float:
        return self.nearness if self.nearness >= ON_TARGET else 0.0

    @property
    def weight(self) -> float:
        """Within its tier. New seeds come first."""
        if self.tier:
            worth = (SMALL / max(self.size, SMALL)) ** 2 * (1 if self.shows_much else _UNCOMPARED)
        else:
            worth = (1 + min(self.gain, _MOST_GAIN) if self.is_compared else _UNCOMPARED) * _PULL**self.nearness
        return float(worth / (1 + self.tries) ** 2)

    def rivals(self, other: Seed) -> bool:
        """Whether, with no new edge on either side, it leaves no need for the other."""
        is_alike = not self.tier or (self.founder == other.founder and self.size <= max(other.size, SMALL))
        return not self.gain and self.nearness == other.nearness and self.shows_much >= other.shows_much and is_alike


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
        most = _MOST_ON_TARGET if seed.tier else 0 if edges else _MOST_SAMPLES
        if not seed.gain and rivals >= most:
            return False
        self.reach = Reach(self.reach.compiled | edges, self.reach.compared | (edges if seed.is_compared else 0))
        self.seeds.append(seed)
        return True

    def parents(self, source: random.Random, count: int) -> tuple[Seed, ...]:
        """At the aim, each founder has an equal share, or the first one's descendants would crowd out the rest."""
        tiers: dict[float, dict[int, list[Seed]]] = {}
        for seed in self.seeds:
            tiers.setdefault(seed.tier, {}).setdefault(seed.founder if seed.tier else 0, []).append(seed)
        chosen = []
        for tier in source.choices(list(tiers), [_SHARES[one] for one in tiers], k=count):
            seeds = source.choice(list(tiers[tier].values()))
            chosen += source.choices(seeds, [one.weight for one in seeds])
            chosen[-1].tries += 1
        return tuple(chosen)
