"""How far an enumeration has come."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from generators.enumeration.kernels import RUN, Place
from generators.snippets.sections import Section, sections_of
from warpsmith.backends.targets import Target

_PROBED_COST = 4  # Of a kernel of intrinsics, in other kernels. Each call is first compiled alone.


@dataclass
class Enumeration:
    taken: dict[str, int] = field(default_factory=dict)  # By section, the kernels that have been handed out.
    owed: list[Place] = field(default_factory=list)  # Those of them that have not come back.

    def __post_init__(self) -> None:
        self.owed = [Place(*one) for one in self.owed]
        self._again = list(self.owed)

    def take(self, target: Target, most: int, by_cost: bool = False) -> list[Place]:
        """First what an earlier run left unfinished. Then the sections that are furthest behind their shares.

        Those are shares of the kernels, or `by_cost` of the work.
        """
        if self._again:
            places, self._again = self._again[:most], self._again[most:]
            return places
        places = []
        while len(places) < most and (more := self._next(target, min(most - len(places), RUN), by_cost)):
            places += more
        return places

    def _next(self, target: Target, most: int, by_cost: bool) -> list[Place]:
        left = [one for one in sections_of(target).values() if self.taken.get(one.name, 0) < one.kernels]
        if not left:
            return []

        def progress(one: Section) -> float:
            return (self.taken.get(one.name, 0) + 1) * (_PROBED_COST if by_cost and one.calls else 1) / one.weight

        section = min(left, key=progress)
        first = self.taken.get(section.name, 0)
        self.taken[section.name] = min(first + most, section.kernels)
        self.owed += (places := [Place(section.name, at) for at in range(first, self.taken[section.name])])
        return places

    def settle(self, places: Sequence[Place]) -> None:
        done = set(places)
        self.owed = [one for one in self.owed if one not in done]

    def has_more(self, target: Target) -> bool:
        sections = sections_of(target).values()
        return bool(self._again) or any(self.taken.get(one.name, 0) < one.kernels for one in sections)

    def as_json(self, target: Target) -> dict[str, dict[str, int]]:
        """For each section, its snippets and how many of them are done."""
        found = {}
        for name, section in sections_of(target).items():
            kernels = self.taken.get(name, 0) - sum(one.section == name for one in self.owed)
            found[name] = {"done": min(kernels * section.per_kernel, section.size), "of": section.size}
        return found
