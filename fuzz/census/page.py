"""The page of bugs, in Markdown. It depends on nothing but the lists, their repros and their records."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from fuzz.census import tally
from fuzz.census.records import Census, Reports, State, source_of
from fuzz.census.tally import Line, Row
from fuzz.triage.bugs import Bug
from fuzz.triage.export import fenced
from fuzz.triage.witnesses import NOT_RUN
from oracles.verdict import Verdict

_STATES = {
    State.SHOWS: "shows on",
    State.PASSES: "passes on",
    State.UNCHECKED: "passes, but has no assertion to fail, on",
    State.OTHER: "fails in another way on",
    State.UNTOLD: "cannot tell on",
}
_WITNESSES = {"emulator": "emulator", "host_jit": "LLVM's host backend"}


class _Markdown(str):
    """Text that needs no escaping."""


def _escaped(value: object) -> str:
    """All that the template prints goes through this. Only code spans keep their meaning."""
    if isinstance(value, _Markdown):
        return value
    parts = re.split(r"((?<!`)`[^`|]+`(?!`))", " ".join(str(value).split()))
    parts[::2] = (re.sub(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", part) for part in parts[::2])
    return re.sub(r"^(\d*)([#=]|[-+.)](?= |$)|-(?=--))", r"\1\\\2", "".join(parts))


def _code(text: str) -> _Markdown:
    text = " ".join(text.split())
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return _Markdown(f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`")


def _link(number: int) -> _Markdown:
    """GitHub sends an issue's address on to the pull request, if that is what the number is."""
    return _Markdown(f"[llvm#{number:d}](https://github.com/llvm/llvm-project/issues/{number:d})")


def _spans(names: Sequence[str]) -> str:
    """`llc-15 to llc-17` for three or more releases in a row."""

    def offset(pair: tuple[int, str]) -> object:
        return int(pair[1][4:]) - pair[0] if re.fullmatch(r"llc-\d+", pair[1]) else pair[1]

    runs = [[name for _, name in run] for _, run in groupby(enumerate(names), offset)]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _releases(row: Row, compilers: Sequence[str]) -> str:
    """A build without assertions may miscompile where another crashes, so each other verdict is named."""
    groups: dict[str, list[str]] = {}
    for state, words in _STATES.items():
        for name in compilers:
            if (outcome := row.entry.outcomes.get(name)) and outcome.state is state:
                verdict = outcome.what.partition(":")[0]
                is_other = state is State.SHOWS and verdict != row.bug.verdict
                groups.setdefault(f"shows as {verdict} on" if is_other else words, []).append(name)
    if unmeasured := [name for name in compilers if name not in row.entry.outcomes]:
        groups["not measured on"] = unmeasured
    return "; ".join(f"{words} {_spans(names)}" for words, names in groups.items()) or "not measured"


def _witnesses(row: Row) -> str:
    heard = row.entry.witnesses
    failing = [level for level, verdict in heard["levels"].items() if Verdict(verdict).is_finding]
    levels = "every level" if len(failing) == 4 else ", ".join(failing)
    others = [f"{title}: {heard[key]}" for key, title in _WITNESSES.items() if heard[key] != NOT_RUN]
    is_said = heard["why"].endswith("on the emulator")
    return "; ".join([heard["why"], *others[is_said:], f"fails at {levels}"])


def render(bugs: Sequence[Bug], census: Census, reports: Reports, notes: dict[str, str], folder: Path) -> str:
    """Links to repros are relative to `folder`."""
    sections, builds = tally.sections_of(bugs, census, reports), tally.llvm_builds(census)
    later = {name: build for name, build in builds.items() if build.release > tally.BASE_RELEASE}
    builds |= census.builds
    counted = {title: [row for row in rows if tally.is_counted(row, census)] for title, rows in sections.items()}
    of_llvm = {title: rows for title, rows in counted.items() if title not in tally.OUTSIDE_LLVM}
    in_all = [row for rows in of_llvm.values() for row in rows]
    environment = Environment(
        loader=PackageLoader(__package__),
        finalize=_escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "markdown": _Markdown,
        "code": _code,
        "links": lambda numbers: _Markdown(", ".join(map(_link, numbers))),
        "releases": lambda row: _releases(row, list(builds)),
        "witnesses": _witnesses,
        "source": lambda row: _Markdown(fenced(source_of(row.bug), "llvm")),
        "path": lambda row: Path(os.path.relpath(row.bug.repro, folder)).as_posix(),
    }
    return environment.get_template("bugs.md").render(
        sections=sections,
        builds=builds,
        later=later,
        notes=notes,
        base=tally.BASE_RELEASE,
        fates=tally.FATES,
        outside=tally.OUTSIDE_LLVM,
        lines=[Line.of(title, rows, list(later)) for title, rows in of_llvm.items()],
        total=Line.of("All of LLVM", in_all, list(later)),
        wrong=Line.of("Wrong code alone", [r for r in in_all if r.bug.verdict is Verdict.WRONG_CODE], list(later)),
        apart=[Line.of(title, rows, []) for title, rows in counted.items() if title not in of_llvm],
        verdicts=[verdict for verdict in Verdict if any(bug.verdict is verdict for bug in bugs)],
        on_hardware=sum(bool(row.run and row.run.fails) for row in in_all),
        entries=len(bugs),
        variants=sum(len(row.variants) for rows in sections.values() for row in rows),
        twins=sum(bool(row.counted_as) for rows in sections.values() for row in rows),
        unseen=[
            row
            for rows in sections.values()
            for row in rows
            if not row.counted_as and not tally.is_counted(row, census)
        ],
    )
