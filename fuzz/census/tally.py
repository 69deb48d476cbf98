"""Joins the lists with their records, and counts the distinct bugs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fuzz.census.records import Build, Census, Entry, HardwareRun, Lookup, Reports, State
from fuzz.triage.bugs import Bug
from oracles.verdict import Verdict
from warpsmith.backends.targets import TARGETS
from warpsmith.source import read_subjects

BASE_RELEASE = 22  # The lists are of this release's bugs, and of later ones'.
NVVM = "nvvm"
OUTSIDE_LLVM = ("ptxas", "NVVM only")
REMAINS, GONE, UNTOLD = FATES = ("remains", "gone", "cannot tell")


@dataclass
class Row:
    """A listed bug, with all that the page says about it."""

    bug: Bug
    section: str  # A target's title, or one of OUTSIDE_LLVM.
    entry: Entry
    lookup: Lookup | None
    run: HardwareRun | None
    variants: list[Row] = field(default_factory=list)
    twins: list[Row] = field(default_factory=list)  # Other entries that have its cause.
    counted_as: str = ""  # If this entry is another's twin, that one's name.

    def states(self, compiler: str) -> list[State | None]:
        """The state of its own repro on a compiler, and then those of its variants' and its twins'."""
        outcome = self.entry.outcomes.get(compiler)
        kin = [row for row in self.variants if not row.counted_as] + self.twins
        others = (state for row in kin for state in row.states(compiler))
        return [outcome.state if outcome else None, *others]

    def fate(self, compiler: str) -> str:
        states = self.states(compiler)
        return REMAINS if State.SHOWS in states else GONE if states[0] is State.PASSES else UNTOLD

    @property
    def is_reported(self) -> bool:
        return any(row.lookup and row.lookup.same for row in (self, *self.twins))


class Line(NamedTuple):
    """A line of the table of counts."""

    title: str
    bugs: int
    verdicts: Counter[Verdict]
    fates: dict[str, Counter[str]]  # By compiler.
    reported: int

    @staticmethod
    def of(title: str, rows: Sequence[Row], compilers: Sequence[str]) -> Line:
        fates = {name: Counter(row.fate(name) for row in rows) for name in compilers}
        verdicts = Counter(row.bug.verdict for row in rows)
        return Line(title, len(rows), verdicts, fates, sum(row.is_reported for row in rows))


def llvm_builds(census: Census) -> dict[str, Build]:
    """Oldest first."""
    ranked = sorted(census.builds.items(), key=lambda pair: (pair[1].release, pair[1].has_assertions))
    return {name: build for name, build in ranked if name != NVVM}


def _section(bug: Bug, entry: Entry) -> str:
    if bug.needs_gpu or entry.witnesses.get("blame") == "ptxas":
        return OUTSIDE_LLVM[0]
    showing = {name for name, outcome in entry.outcomes.items() if outcome.state is State.SHOWS}
    if bug.found_on == NVVM and showing <= {NVVM}:
        return OUTSIDE_LLVM[1]
    return read_subjects(bug.repro)[0].case.target.title


def sections_of(bugs: Sequence[Bug], census: Census, reports: Reports) -> dict[str, list[Row]]:
    """Each variant is under its bug. In a section, wrong code comes first."""
    rows = {}
    for bug in bugs:
        entry = census.entry_for(bug)
        rows[bug.name] = Row(bug, _section(bug, entry), entry, reports.upstream.get(bug.name), reports.run_of(bug))
    titles = (*(target.title for target in TARGETS.values()), *OUTSIDE_LLVM)
    sections: dict[str, list[Row]] = {title: [] for title in titles}
    for row in sorted(rows.values(), key=lambda row: (list(Verdict).index(row.bug.verdict), row.bug.name)):
        twin = rows.get(row.lookup.same_cause_as) if row.lookup else None
        if twin and not twin.bug.variant_of and not (twin.lookup and twin.lookup.same_cause_as):
            twin.twins.append(row)
            row.counted_as = twin.bug.name
        parent = rows.get(row.bug.variant_of)
        (parent.variants if parent else sections[row.section]).append(row)
    return {title: members for title, members in sections.items() if members}


def is_counted(row: Row, census: Census) -> bool:
    """A bug of LLVM's counts once, and only if a recent release has been seen to have it."""
    recent = (name for name, build in llvm_builds(census).items() if build.release >= BASE_RELEASE)
    return not row.counted_as and (row.section in OUTSIDE_LLVM or any(row.fate(name) == REMAINS for name in recent))
