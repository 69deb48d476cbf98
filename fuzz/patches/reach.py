"""Ties a patch's lines to a build's code: to aim a campaign at them, and to say afterwards which of them ran."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from fuzz.campaign.seeds import Aim, Seed
from fuzz.coverage.measuring import Meter, NoCoverage
from fuzz.coverage.records import FileCoverage
from fuzz.patches.diffs import Lines
from oracles.toolchain import Setup
from warpsmith.backends.catalog import own_build
from warpsmith.backends.targets import Target
from warpsmith.builds.edges import read_edges
from warpsmith.source import saved_subject

_WITHOUT_CODE = re.compile(r"\s*(//.*|/\*.*\*/|#\s*include.*|[\[\]{}();,]*)")
_STATEMENT = re.compile(r"\s*(?:(defm?)|class|multiclass)\b\s*(\w*)")


class State(StrEnum):
    REACHED = "reached"
    UNREACHED = "unreached"
    UNKNOWN = "unknown"  # Nothing counts it: it is data or a TableGen class, or the build has no coverage.


@dataclass(frozen=True)
class Record:
    """A `def` or `defm` of a TableGen file."""

    file: str
    line: int
    name: str

    @staticmethod
    def around(root: Path, file: str, line: int) -> Record | None:
        earlier = (root / file).read_text(errors="replace").split("\n")[:line]
        for number, text in reversed(list(enumerate(earlier, 1))):
            if match := _STATEMENT.match(text):
                return Record(file, number, match[2]) if match[1] else None
        return None

    def has(self, file: str, line: int, pattern: str) -> bool:
        """Whether it defines that pattern, or an instruction that the pattern selects."""
        selects = self.name and re.search(rf" -> .*\({self.name}(?![A-Z])", pattern)
        return (file, line) == (self.file, self.line) or bool(selects)


def _with_code(lines: Lines) -> Iterable[tuple[str, int]]:
    return ((file, line) for file, texts in lines.items() for line in texts if not _WITHOUT_CODE.fullmatch(texts[line]))


def _bits(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def aim_at(lines: Lines, compiler: str) -> Aim:
    """A line without an edge of its own belongs to the nearest above it."""
    if not (build := own_build(compiler)) or not build.has_coverage:
        return Aim()
    edges, on_lines = list(enumerate(read_edges(build.folder))), list[int]()
    for file, line in _with_code(lines):
        if not file.endswith(".td"):
            nearest = max((one.line for _, one in edges if one.file == file and one.line <= line), default=None)
            on_lines += [at for at, one in edges if (one.file, one.line) == (file, nearest)]
        elif record := Record.around(build.folder, file, line):
            on_lines += [at for at, one in edges if record.has(one.file, one.line, one.owner)]
    owners = {edges[at][1].owner for at in on_lines}
    return Aim(_bits(on_lines), _bits(at for at, one in edges if one.owner in owners))


@dataclass
class Reached:
    lines: list[tuple[str, int, State]] = field(default_factory=list)
    lack: str = ""  # Why nothing was counted.

    @staticmethod
    def measure(lines: Lines, seeds: Sequence[Seed], setup: Setup, target: Target) -> Reached:
        """Compiles the campaign's compared seeds again, with counters."""
        try:
            with Meter(setup, target) as meter:
                meter.compile(saved_subject(one.text).case for one in seeds if one.is_compared)
                files = meter.files([name.removeprefix("llvm") for name in lines])
        except NoCoverage as error:
            return Reached([(*place, State.UNKNOWN) for place in _with_code(lines)], str(error))
        root = build.folder if (build := own_build(setup.compiler)) else None
        return Reached([(*place, _state(files, root, *place)) for place in _with_code(lines)])

    def in_state(self, state: State) -> list[str]:
        """Lines that follow each other make one range."""
        spans: list[tuple[str, int, int]] = []
        for file, line in ((file, line) for file, line, own in self.lines if own is state):
            first = spans.pop()[1] if spans and spans[-1][::2] == (file, line - 1) else line
            spans.append((file, first, line))
        return [f"{file}:{first}" + (f"-{last}" if last > first else "") for file, first, last in spans]


def _state(files: Sequence[FileCoverage], root: Path | None, name: str, line: int) -> State:
    if not name.endswith(".td"):
        own = (one for one in files if str(one.path).endswith(name.removeprefix("llvm")))
        counts = [one.lines[line] for one in own if line in one.lines]
    elif root and (record := Record.around(root, name, line)):
        patterns = ((str(file.path.relative_to(root)), one) for file in files for one in file.patterns)
        counts = [one.count for file, one in patterns if record.has(file, one.line, one.name)]
    else:
        counts = []
    return State.REACHED if any(counts) else State.UNREACHED if counts else State.UNKNOWN
