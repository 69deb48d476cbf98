"""The index of bugs, in Markdown. It depends on nothing but the lists, their repros and their records."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from fuzz.census import tally
from fuzz.census.records import Census, Lookup, Reports, State
from fuzz.census.tally import Line, Row
from fuzz.triage.bugs import Bug
from fuzz.triage.witnesses import NOT_RUN
from oracles.verdict import Verdict

_STATES = {
    State.SHOWS: "shows on",
    State.PASSES: "passes on",
    State.UNCHECKED: "passes, but has no assertion to fail, on",
    State.OTHER: "fails in another way on",
    State.UNTOLD: "cannot tell on",
}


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
    """A code span for a table, where a bar would end the cell even inside one."""
    text = " ".join(text.split()).replace("|", r"\|")
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return _Markdown(f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`")


def _issues(numbers: Iterable[int]) -> str:
    """GitHub sends an issue's address on to the pull request, if that is what the number is."""
    return ", ".join(f"[llvm#{one:d}](https://github.com/llvm/llvm-project/issues/{one:d})" for one in numbers)


def _repro_link(bug: Bug, folder: Path) -> _Markdown:
    return _Markdown(f"[{_escaped(bug.name)}]({quote(Path(os.path.relpath(bug.repro, folder)).as_posix())})")


def _upstream(lookup: Lookup | None) -> _Markdown:
    if not lookup:
        return _Markdown("not searched")
    same = _issues(lookup.same) or "none found"
    return _Markdown(f"{same}; related: {_issues(lookup.related)}" if lookup.related else same)


def _spans(names: Sequence[str]) -> str:
    """`llc-15 to llc-17` for three or more releases in a row."""

    def offset(pair: tuple[int, str]) -> object:
        return int(pair[1][4:]) - pair[0] if re.fullmatch(r"llc-\d+", pair[1]) else pair[1]

    runs = [[name for _, name in run] for _, run in groupby(enumerate(names), offset)]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def _releases(row: Row, compilers: Sequence[str]) -> str:
    """What the repro does on each compiler.

    A build without assertions may miscompile where another crashes, so a verdict that is not the entry's is named.
    """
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
    """What has confirmed the failure beyond the oracle that reported it, and the run on hardware if there was one."""
    heard, said = row.entry.witnesses, []
    if (emulator := heard.get("emulator", NOT_RUN)) != NOT_RUN:
        said.append(f"the emulator gives {emulator}")
    if (host := heard.get("host_jit", NOT_RUN)) != NOT_RUN:
        said.append(f"LLVM's host backend {host}")
    if heard and not said and row.bug.verdict is not Verdict.CRASH:  # A crash is its own witness.
        said.append(heard["why"])
    if row.run:
        said.append(f"{'fails' if row.run.fails else 'did not show'} on the {row.run.device}")
    return "; ".join(said)


def _variants(row: Row) -> Iterator[Row]:
    for variant in row.variants:
        yield variant
        yield from _variants(variant)


def render(bugs: Sequence[Bug], census: Census, reports: Reports, folder: Path) -> str:
    """Links to repros are relative to `folder`."""
    sections, builds = tally.sections_of(bugs, census, reports), tally.llvm_builds(census)
    later = {name: build for name, build in builds.items() if build.release > tally.BASE_RELEASE}
    builds |= census.builds
    rows, by_name = [row for members in sections.values() for row in members], {bug.name: bug for bug in bugs}
    counted = {title: [row for row in members if tally.is_counted(row, census)] for title, members in sections.items()}
    of_llvm = {title: members for title, members in counted.items() if title not in tally.OUTSIDE_LLVM}
    in_all = [row for members in of_llvm.values() for row in members]
    wrong = [row for row in in_all if row.bug.verdict is Verdict.WRONG_CODE]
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
        "repro": lambda name: _repro_link(by_name[name], folder),
        "releases": lambda row: _releases(row, list(builds)),
        "witnesses": _witnesses,
        "upstream": _upstream,
        "variants": _variants,
    }
    return environment.get_template("bugs.md").render(
        rows=rows,
        builds=builds,
        later=later,
        base=tally.BASE_RELEASE,
        fates=tally.FATES,
        outside=tally.OUTSIDE_LLVM,
        lines=[Line.of(title, members, list(later)) for title, members in of_llvm.items()],
        total=Line.of("All of LLVM", in_all, list(later)),
        wrong=Line.of("Wrong code alone", wrong, list(later)),
        apart=[Line.of(title, members, []) for title, members in counted.items() if title not in of_llvm],
        verdicts=[verdict for verdict in Verdict if any(bug.verdict is verdict for bug in bugs)],
        on_hardware=sum(bool(row.run and row.run.fails) for row in in_all),
        entries=len(bugs),
        variants=sum(len(row.variants) for row in rows),
        twins=sum(bool(row.counted_as) for row in rows),
        unseen=[row for row in rows if not row.counted_as and not tally.is_counted(row, census)],
    )
