"""The coverage of source files, read from and written in lcov's format."""

from __future__ import annotations

import bisect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

KINDS = ("lines", "branches", "functions", "patterns")


class Share(NamedTuple):
    reached: int
    total: int

    @staticmethod
    def of(counts: Iterable[int]) -> Share:
        listed = list(counts)
        return Share(sum(map(bool, listed)), len(listed))

    def __str__(self) -> str:
        return f"{self.reached / self.total:.1%} of {self.total}" if self.total else "-"


class Part(NamedTuple):
    """A function or a selection pattern."""

    line: int
    name: str
    count: int  # type: ignore[assignment]


@dataclass
class FileCoverage:
    path: Path
    lines: Counter[int] = field(default_factory=Counter)  # How often each ran. Those without code are absent.
    branches: Counter[tuple[int, str]] = field(default_factory=Counter)  # By line, and lcov's numbers within it.
    functions: list[Part] = field(default_factory=list)
    patterns: list[Part] = field(default_factory=list)

    def shares(self) -> dict[str, Share]:
        parts = ([one.count for one in listed] for listed in (self.functions, self.patterns))
        return dict(zip(KINDS, map(Share.of, (self.lines.values(), self.branches.values(), *parts)), strict=True))

    def by_function(self) -> Iterator[tuple[Part, Share, Share]]:
        """With the shares of its lines and its branches. A function is taken to last until the next."""
        starts = [one.line for one in self.functions]
        lines, branches = ([list[int]() for _ in range(len(starts) + 1)] for _ in range(2))
        for line, count in self.lines.items():
            lines[bisect.bisect_right(starts, line)].append(count)
        for (line, _), count in self.branches.items():
            branches[bisect.bisect_right(starts, line)].append(count)
        return zip(self.functions, map(Share.of, lines[1:]), map(Share.of, branches[1:]), strict=True)


def totals(files: Iterable[FileCoverage]) -> dict[str, Share]:
    shares = [one.shares() for one in files]
    return {
        kind: Share(sum(one[kind].reached for one in shares), sum(one[kind].total for one in shares)) for kind in KINDS
    }


def read_lcov(text: str) -> list[FileCoverage]:
    """A template's copies count as one function, and a lambda as part of the function around it."""
    files = []
    for path, record in re.findall(r"(?ms)^SF:(.*?)\n(.*?)^end_of_record", text):
        file, calls = FileCoverage(Path(path)), Counter[int]()
        file.lines.update({int(line): int(count) for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", record)})
        for line, numbers, count in re.findall(r"(?m)^BRDA:(\d+),(\d+,\d+),(\d+|-)", record):
            file.branches[int(line), numbers] = int(count.strip("-") or 0)
        counts = {name: int(count) for count, name in re.findall(r"(?m)^FNDA:(\d+),(.*)", record)}
        named = [pair for pair in re.findall(r"(?m)^FN:(\d+),(.*)", record) if not re.search(r"(^|:)_ZZ", pair[1])]
        for line, name in named:
            calls[int(line)] += counts.get(name, 0)
        names = {int(line): name.rpartition(":")[2] for line, name in named}
        file.functions = [Part(line, names[line], calls[line]) for line in sorted(names)]
        files.append(file)
    return files


def as_lcov(files: Iterable[FileCoverage]) -> str:
    """A pattern is a function of its .td file, and the line that defines it runs when it is selected."""
    out = []
    for file in files:
        lines = Counter(file.lines)
        for pattern in file.patterns:
            lines[pattern.line] += pattern.count
        parts = file.functions + [one._replace(name=f"pattern_{at}") for at, one in enumerate(file.patterns)]
        out += [f"SF:{file.path}", *(f"FN:{one.line},{one.name}" for one in parts)]
        out += [f"FNDA:{one.count},{one.name}" for one in parts]
        out += [f"DA:{line},{count}" for line, count in sorted(lines.items())]
        out += [f"BRDA:{line},{numbers},{count}" for (line, numbers), count in file.branches.items()]
        for prefix, counts in (
            ("FN", [one.count for one in parts]),
            ("L", lines.values()),
            ("BR", file.branches.values()),
        ):
            out += [f"{prefix}F:{Share.of(counts).total}", f"{prefix}H:{Share.of(counts).reached}"]
        out.append("end_of_record")
    return "".join(f"{line}\n" for line in out)
