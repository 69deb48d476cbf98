"""Sorts the failures of users' own files: into the listed bugs that they are, and the rest into groups by cause."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from fuzz.triage.attribution import Attributor, Failing, Hit
from fuzz.triage.bugs import Bug
from fuzz.triage.grouping import Fingerprint
from fuzz.triage.minimize import minimize
from fuzz.triage.problem import Problem
from fuzz.triage.replay import replay
from fuzz.triage.symptoms import SymptomClass
from oracles.toolchain import Toolchain
from oracles.verdict import Result
from warpsmith.case import Case

_SHRINK_SECONDS = 10.0


@dataclass
class Group:
    number: int
    failing: Failing  # The first of them.
    attributor: Attributor
    hit: Hit | None = None
    members: list[str] = field(default_factory=list)

    @cached_property
    def fingerprint(self) -> Fingerprint:
        failing = self.failing
        problem = Problem(failing.tools, failing.case, failing.result, time.monotonic() + _SHRINK_SECONDS)
        minimize(problem)
        return self.attributor.fingerprint(Failing(failing.tools, problem.case, problem.result))

    def has_the_cause_of(self, other: Group) -> bool:
        """Minimizing takes seconds, so it is done only where the symptoms leave the question open."""
        if self.hit or other.hit:
            return len({one.hit and (one.hit.bug.finding, one.hit.certainty) for one in (self, other)}) == 1
        mine, theirs = (SymptomClass.of(one.failing.result) for one in (self, other))
        if mine.verdict is not theirs.verdict or self.failing.case.target is not other.failing.case.target:
            return False
        if not mine.is_vague and not theirs.is_vague and (mine != theirs or mine.names_its_cause):
            return mine == theirs
        return self.fingerprint.is_same_bug(other.fingerprint)


class Sorter:
    def __init__(self, tools: Toolchain, listed: Sequence[Bug]) -> None:
        self.groups: list[Group] = []
        self._tools, self.listed, self._attributor = tools, listed, Attributor(tools)
        self._replayed: dict[tuple[str, str], list[Bug]] = {}

    def add(self, name: str, case: Case, result: Result) -> tuple[Group, list[Hit]]:
        """Gives its group, and the listed bugs in it. A failure that remains without those decides the group."""
        whole = Failing(self._tools.on(result.device), case, result)
        causes = list(self._attributor.causes(whole, self._active))
        hits, (last, rest) = [hit for hit, _ in causes if hit], causes[-1]
        own = Group(len(self.groups) + 1, rest if hits and not last else whole, self._attributor, last and hits[0])
        group = next((one for one in self.groups if one.has_the_cause_of(own)), own)
        self.groups += [own] if group is own else []
        group.members.append(name)
        return group, hits

    def _active(self, failing: Failing) -> list[Bug]:
        """The listed bugs with this symptom that the compiler has. Only those that it might be are replayed."""
        result, target = failing.result, failing.case.target
        needs_shape = SymptomClass.of(result).is_vague and not result.optimized
        found = []
        for bug in self.listed:
            if bug.explains(result) and (not needs_shape or bug.matching(failing.index)):
                if (key := (bug.name, target.name)) not in self._replayed:
                    self._replayed[key] = replay(self._tools, [bug], target).active
                found += self._replayed[key]
        return found
