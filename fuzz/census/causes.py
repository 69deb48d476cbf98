"""Joins the lists with their records, and gathers the entries that have one cause."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from fuzz.census.records import Build, Census, Entry, HardwareRun, Lookup, Origin, Outcome, Reports, State
from fuzz.triage.bugs import Bug
from oracles.verdict import Verdict
from warpsmith.errors import UserError
from warpsmith.source import read_subjects

BASE_RELEASE = 22  # The lists are of this release's bugs, and of later ones'.
NVVM = "nvvm"
PTXAS, NVVM_ONLY = OUTSIDE_LLVM = ("ptxas", "NVVM only")


class Effect(StrEnum):
    """What a bug does to its user, worst first."""

    WRONG_CODE = "wrong code"  # The compiler's output was run, and was wrong.
    WRONG_IR = "wrong IR"  # The IR after some passes is wrong. The machine code is right, or nothing ran it.
    INVALID_OUTPUT = "invalid output"
    CRASH = "crash"
    HANG = "hang"

    @staticmethod
    def of_verdict(verdict: Verdict) -> Effect:
        return Effect[verdict.name]

    @staticmethod
    def of(outcome: Outcome) -> Effect:
        assert outcome.symptom
        assert outcome.verdict
        is_in_ir = outcome.verdict is Verdict.WRONG_CODE and outcome.symptom.ir_stage
        return Effect.WRONG_IR if is_in_ir else Effect.of_verdict(outcome.verdict)

    @property
    def rank(self) -> int:
        return list(Effect).index(self)


class Fate(StrEnum):
    """What has become of a bug in a release."""

    REMAINS = "remains"
    GONE = "gone"
    NOT_YET = "not yet there"
    UNTOLD = "cannot tell"


@dataclass(frozen=True)
class Shape:
    """An entry of a list, with its records."""

    bug: Bug
    section: str  # A target's title, or one of OUTSIDE_LLVM.
    entry: Entry
    lookup: Lookup | None
    origin: Origin | None
    run: HardwareRun | None

    def state(self, compiler: str) -> State | None:
        outcome = self.entry.outcomes.get(compiler)
        return outcome.state if outcome else None


@dataclass(frozen=True)
class Cause:
    """One bug: the entry that it is named for, and those that are counted as that one."""

    main: Shape
    others: tuple[Shape, ...]
    builds: dict[str, Build]  # LLVM's, oldest first.

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return (self.main, *self.others)

    def state(self, compiler: str) -> State | None:
        """That of its own repro. If that gives wrong results without assertions, a right result needs none."""
        state = self.main.state(compiler)
        released = (effect for name, effect in self.effects.items() if not self.builds[name].has_assertions)
        return State.PASSES if state is State.UNCHECKED and Effect.WRONG_CODE in released else state

    def shows_on(self, compiler: str) -> bool:
        return any(shape.state(compiler) is State.SHOWS for shape in self.shapes)

    def fate(self, compiler: str) -> Fate:
        if self.shows_on(compiler):
            return Fate.REMAINS
        if self.state(compiler) is not State.PASSES:
            return Fate.UNTOLD
        earlier = (name for name, build in self.builds.items() if build.release < self.builds[compiler].release)
        return Fate.GONE if any(map(self.shows_on, earlier)) else Fate.NOT_YET

    @property
    def latest_fate(self) -> Fate:
        """By the newest release that can tell, since not every compiler can run every repro."""
        fates = map(self.fate, reversed(later_builds(self.builds)))
        return next((fate for fate in fates if fate in (Fate.REMAINS, Fate.GONE)), Fate.UNTOLD)

    @property
    def effects(self) -> dict[str, Effect]:
        """What its own repro does on the recent builds that show it, oldest first."""
        showing = (name for name in self._recent if self.main.state(name) is State.SHOWS)
        return {name: Effect.of(self.main.entry.outcomes[name]) for name in showing}

    @property
    def effect(self) -> Effect:
        """The worst of those: what fails an assertion in one build may be wrong code in a build without them."""
        listed = Effect.of_verdict(self.main.bug.verdict)
        return min(self.effects.values(), key=lambda effect: effect.rank, default=listed)

    @property
    def latest_effect(self) -> Effect:
        """On the newest build without assertions, which is what users have."""
        released = [effect for name, effect in self.effects.items() if not self.builds[name].has_assertions]
        return released[-1] if released else self.effect

    @property
    def is_outside_llvm(self) -> bool:
        return self.main.section in OUTSIDE_LLVM

    @property
    def is_counted(self) -> bool:
        """A bug of LLVM's counts only if a recent release has been seen to have it."""
        return self.is_outside_llvm or any(map(self.shows_on, self._recent))

    @property
    def is_ordinary(self) -> bool:
        return bool(self.main.origin and self.main.origin.emitted_by)

    @property
    def lookup(self) -> Lookup | None:
        """What the searches for all its shapes found, or None if there was no search."""
        lookups = [shape.lookup for shape in self.shapes if shape.lookup]
        same = dict.fromkeys(number for lookup in lookups for number in lookup.same)
        related = dict.fromkeys(number for lookup in lookups for number in lookup.related if number not in same)
        return Lookup(tuple(same), tuple(related)) if lookups else None

    @property
    def is_reported(self) -> bool:
        return bool(self.lookup and self.lookup.same)

    @property
    def fails_on_hardware(self) -> bool:
        return any(shape.run and shape.run.fails for shape in self.shapes)

    @property
    def _recent(self) -> list[str]:
        return [name for name, build in self.builds.items() if build.release >= BASE_RELEASE]


def llvm_builds(census: Census) -> dict[str, Build]:
    """Oldest first."""
    ranked = sorted(census.builds.items(), key=lambda pair: (pair[1].release, pair[1].has_assertions))
    return {name: build for name, build in ranked if name != NVVM}


def later_builds(builds: dict[str, Build]) -> dict[str, Build]:
    return {name: build for name, build in builds.items() if build.release > BASE_RELEASE}


def causes_of(bugs: Sequence[Bug], census: Census, reports: Reports) -> list[Cause]:
    shapes = {bug.name: _shape(bug, census, reports) for bug in bugs}
    counted_as = {name: _main_entry(name, shapes) for name in shapes}
    builds = llvm_builds(census)

    def others(main: str) -> tuple[Shape, ...]:
        return tuple(shapes[name] for name in sorted(shapes) if name != main and counted_as[name] == main)

    return [Cause(shape, others(name), builds) for name, shape in shapes.items() if counted_as[name] == name]


def _shape(bug: Bug, census: Census, reports: Reports) -> Shape:
    entry = census.entry_for(bug)
    lookup, origin = reports.upstream.get(bug.name), reports.origins.get(bug.name)
    return Shape(bug, _section(bug, entry), entry, lookup, origin, reports.run_of(bug))


def _section(bug: Bug, entry: Entry) -> str:
    if bug.needs_gpu or entry.witnesses.get("blame") == "ptxas":
        return PTXAS
    showing = {name for name, outcome in entry.outcomes.items() if outcome.state is State.SHOWS}
    if bug.found_on == NVVM and showing <= {NVVM}:
        return NVVM_ONLY
    return read_subjects(bug.repro)[0].case.target.title


def _main_entry(name: str, shapes: dict[str, Shape]) -> str:
    """Follows `variant_of` and `same_cause_as` to their end."""
    path = [name]
    while True:
        shape = shapes[path[-1]]
        parent = shape.bug.variant_of or (shape.lookup.same_cause_as if shape.lookup else "")
        if not parent:
            return path[-1]
        if parent not in shapes:
            raise UserError(f"{path[-1]} is counted as {parent}, which is in no list")
        if parent in path:
            raise UserError(f"these entries are counted as each other: {', '.join(path[path.index(parent) :])}")
        path.append(parent)
