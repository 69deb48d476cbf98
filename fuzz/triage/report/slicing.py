"""The data flow in a trace: which earlier steps each step takes its values from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from oracles.tracing import Register, Step
from oracles.values import Place, Span


def part_of(span: Span, index: int, count: int) -> Span:
    """The bytes of an access that belong to one of its `count` registers."""
    size = span.size // count
    return Span(span.object, span.offset + index * size, size) if size * count == span.size else span


def is_named(span: Span) -> bool:
    """Whether it lies in an argument or a variable, which the IR has too."""
    return isinstance(span.object, int) or span.object.startswith("@")


class Flow:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self._writers: list[dict[Register, int]] = []  # For each step, the one that wrote each register that it reads.
        self._stores: list[list[int]] = []  # And those that stored the bytes that it loads.
        self.origins: list[list[frozenset[Place]]] = []  # For each register that it writes, the inputs behind it.
        self.unwritten: list[list[Place]] = []  # The bytes that it loads and that this thread has not stored.
        registers: dict[tuple[int, str], tuple[int, frozenset[Place]]] = {}
        memory: dict[Place, tuple[int, frozenset[Place]]] = {}
        for at, step in enumerate(steps):
            known = {
                one: registers[key] for one in step.reads + step.address if (key := (one.frame, one.name)) in registers
            }
            loaded = step.loads.places() if step.loads else []
            self._writers.append({one: writer for one, (writer, _) in known.items()})
            self._stores.append(sorted({memory[place][0] for place in loaded if place in memory}))
            self.unwritten.append([place for place in loaded if place not in memory])
            read = frozenset[Place]().union(*(known[one][1] for one in step.reads if one in known))
            self.origins.append([])
            for index, register in enumerate(step.writes):
                places = part_of(step.loads, index, len(step.writes)).places() if step.loads else []
                behind = (memory[one][1] if one in memory else {one} for one in places if not register.value.place)
                self.origins[at].append(read.union(*behind))
                registers[register.frame, register.name] = at, self.origins[at][-1]
            memory |= dict.fromkeys(step.stores.places() if step.stores else (), (at, read))

    def sources(self, at: int, registers: Iterable[Register] | None = None) -> list[int]:
        """Through the given registers, or through all that it reads and loads."""
        writers = self._writers[at]
        if registers is None:
            return [*writers.values(), *self._stores[at]]
        return [writers[one] for one in registers if one in writers]

    def behind(self, starts: Iterable[int]) -> list[int]:
        """These steps and all that they take values from, the nearest first."""
        found = list(dict.fromkeys(starts))
        seen = set(found)
        for at in found:
            fresh = [one for one in dict.fromkeys(self.sources(at)) if one not in seen]
            found += fresh
            seen.update(fresh)
        return found

    def after(self, start: int, among: Iterable[int]) -> list[int]:
        """Those of some steps that take values from this one, through others of them, in order."""
        found = {start}
        for at in sorted(among):
            if at > start and not found.isdisjoint(self.sources(at)):
                found.add(at)
        return sorted(found - {start})

    def is_plumbing(self, at: int) -> bool:
        """Whether it only makes an address that no input has a say in."""
        writes, loads = self.steps[at].writes, self.steps[at].loads
        if loads and is_named(loads):
            return False
        return bool(writes) and all(one.value.place for one in writes) and not any(self.origins[at])
