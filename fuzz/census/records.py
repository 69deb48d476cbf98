"""What is known about the listed bugs beyond their lists: the measurements, and what has been looked up."""

from __future__ import annotations

import hashlib
import json
import tomllib
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from fuzz.triage.bugs import Bug
from fuzz.triage.known import SHIPPED
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Result, Verdict
from warpsmith.errors import UserError
from warpsmith.files import read_text, write_whole
from warpsmith.flags import MARKER

FORMAT = 2
REPORTS = SHIPPED.with_name("reports.toml")


class State(StrEnum):
    SHOWS = "shows"
    PASSES = "passes"
    UNCHECKED = "unchecked"  # It passes, but the bug is a failed assertion and this build has none.
    OTHER = "other"  # It fails, but not with a symptom of the entry's.
    UNTOLD = "untold"


@dataclass(frozen=True)
class Build:
    version: str
    release: int
    has_assertions: bool
    identity: str


@dataclass(frozen=True)
class Outcome:
    state: State
    why: str = ""  # Why there is no answer.
    symptom: Symptom | None = None  # Of a failure.

    @staticmethod
    def of_failure(bug: Bug, symptom: Symptom) -> Outcome:
        return Outcome(State.SHOWS if bug.explains(Result.of(symptom)) else State.OTHER, symptom=symptom)

    @property
    def verdict(self) -> Verdict | None:
        return Result.of(self.symptom).verdict if self.symptom else None

    def as_json(self) -> list[Any]:
        if not self.symptom:
            return [self.state, self.why]
        return [self.state, {name: value for name, value in asdict(self.symptom).items() if value}]

    @staticmethod
    def from_json(state: str, detail: str | dict[str, Any]) -> Outcome:
        if isinstance(detail, str):
            return Outcome(State(state), detail)
        typed: dict[str, Any] = {"kind": Kind(detail["kind"]), "stage": Stage(detail["stage"])}
        return Outcome(State(state), symptom=Symptom(**detail | typed))


@dataclass
class Entry:
    """The measurements of one repro."""

    key: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # By compiler.
    home: str = ""  # The compiler that it was found on, which the fields below come from.
    culprit: str = ""  # The pass to blame.
    evidence: str = ""
    witnesses: dict[str, Any] = field(default_factory=dict)


@dataclass
class Census:
    builds: dict[str, Build] = field(default_factory=dict)
    entries: dict[str, Entry] = field(default_factory=dict)

    def entry_for(self, bug: Bug) -> Entry:
        """An empty one if the repro has changed since it was measured.

        Each stored failure is matched against the bug again, so a change to an entry's symptoms needs no compiler.
        """
        key = _digest("\n".join((source_of(bug), bug.found_on)))
        entry = self.entries.get(bug.name)
        if not entry or entry.key != key:
            return Entry(key)
        failures = {by: Outcome.of_failure(bug, one.symptom) for by, one in entry.outcomes.items() if one.symptom}
        return replace(entry, outcomes=entry.outcomes | failures)

    @staticmethod
    def read(path: Path) -> Census:
        if not path.exists():
            return Census()
        try:
            data = json.loads(read_text(path))
            if data["format"] != FORMAT:
                raise ValueError(f"it has format {data['format']}")
            census = Census({name: Build(**build) for name, build in data["builds"].items()})
            for name, entry in data["entries"].items():
                outcomes = {by: Outcome.from_json(*outcome) for by, outcome in entry["outcomes"].items()}
                census.entries[name] = Entry(**entry | {"outcomes": outcomes})
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is not a census ({error}); delete it to measure afresh") from None
        return census

    def write(self, path: Path) -> None:
        """One line for each entry, so that a diff names the bugs that changed."""

        def table(rows: dict[str, Any]) -> str:
            return "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items()) + "\n}"

        builds = {name: asdict(build) for name, build in self.builds.items()}
        entries = {
            name: asdict(entry) | {"outcomes": {by: one.as_json() for by, one in entry.outcomes.items()}}
            for name, entry in sorted(self.entries.items())
        }
        write_whole(path, f'{{"format": {FORMAT}, "builds": {table(builds)}, "entries": {table(entries)}}}\n')


@dataclass(frozen=True)
class Lookup:
    """The result of a search for upstream reports. If it has no numbers, the search found nothing."""

    same: tuple[int, ...] = ()  # Issues and pull requests of llvm/llvm-project.
    related: tuple[int, ...] = ()
    same_cause_as: str = ""  # Another entry, such as the same pass's bug on another target.
    note: str = ""


@dataclass(frozen=True)
class Origin:
    """Whether a repro needs only IR that a front end emits. docs/bugs.md gives the criterion."""

    emitted_by: str = ""  # The front end, and the source that it makes such IR from.
    needs: str = ""  # Or else what the repro needs that none emits.

    def __post_init__(self) -> None:
        if bool(self.emitted_by) == bool(self.needs):
            raise ValueError("an origin has either `emitted_by` or `needs`")


@dataclass(frozen=True)
class HardwareRun:
    repro: str  # The digest of the text that ran.
    device: str
    fails: bool
    note: str = ""


@dataclass(frozen=True)
class Reports:
    upstream: dict[str, Lookup] = field(default_factory=dict)
    hardware: dict[str, HardwareRun] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)

    def run_of(self, bug: Bug) -> HardwareRun | None:
        run = self.hardware.get(bug.name)
        return run if run and run.repro == repro_digest(bug) else None

    @staticmethod
    def read(path: Path) -> Reports:
        try:
            data = tomllib.loads(read_text(path)) if path.exists() else {}
            return Reports(
                {name: Lookup(**row) for name, row in data.get("upstream", {}).items()},
                {name: HardwareRun(**row) for name, row in data.get("hardware", {}).items()},
                {name: Origin(**row) for name, row in data.get("origin", {}).items()},
            )
        except (ValueError, TypeError) as error:
            raise UserError(f"{path}: {error}") from None


def source_of(bug: Bug) -> str:
    """The repro without its blank lines, and without the comments that are not flags."""
    lines = read_text(bug.repro).splitlines()
    return "\n".join(line for line in lines if line.strip() and (MARKER in line or not line.startswith(";")))


def repro_digest(bug: Bug) -> str:
    return _digest(source_of(bug))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
