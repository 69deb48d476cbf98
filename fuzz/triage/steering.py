"""Takes the shapes of known bugs out of generated kernels, so that the rest of each kernel is still tested."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fuzz.queries.elements import Index
from fuzz.queries.replacing import without
from fuzz.queries.sieve import Sieve
from fuzz.triage.bugs import Shape
from warpsmith.case import Case
from warpsmith.ir.edit import without_dead_code
from warpsmith.ir.model import Instruction


def live_instructions(case: Case) -> list[Instruction]:
    """Those that have an effect, or that such an instruction depends on."""
    return [one for function in case.module.functions for one in without_dead_code(function).instructions()]


@dataclass
class Steering:
    """Steers the drafts of one kernel, and remembers what it did to the last.

    It looks once. In the few kernels where a replacement has the shape of another bug, triage deals with that.
    """

    shapes: Sequence[tuple[Shape, str]]  # With the name of the bug.
    release: int
    sieves: Sequence[Sieve[str]] = ()  # More of them, which many kernels share.
    replaced: Counter[str] = field(default_factory=Counter)  # Sites, by the name of the bug.
    _original: Case | None = None

    def __call__(self, case: Case) -> Case:
        self._original = self._original or case
        if not self.shapes and not self.sieves:
            return case
        index = Index(case, self.release)
        possible = [*(pair for sieve in self.sieves for pair in sieve.possible(index)), *self.shapes]
        matches = [(shape, name, sites) for shape, name in possible if (sites := shape.sites(index))]
        # A repaired draft hardly ever gains one.
        self.shapes, self.sieves = [(shape, name) for shape, name, _ in matches], ()
        found = {site.element: (site, name) for _, name, sites in reversed(matches) for site in sites}
        if any(isinstance(element.source, Instruction) for element in found):
            needed = index.loop_control | index.numbering
            found = {element: pair for element, pair in found.items() if element.key not in needed}
        self.replaced = Counter(name for _, name in found.values())
        return without(case, index.layout, [site for site, _ in found.values()]) if found else case

    def size_without(self) -> int:
        """The live instructions of the first draft, so later repairs count as losses too. 0 if it changed nothing."""
        return len(live_instructions(self._original)) if self._original and self.replaced else 0
