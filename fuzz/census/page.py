"""The index of bugs, in Markdown. It depends on nothing but the lists, their repros and their records."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from fuzz.census.causes import (
    BASE_RELEASE,
    OUTSIDE_LLVM,
    Cause,
    Effect,
    Fate,
    Shape,
    causes_of,
    later_builds,
    llvm_builds,
)
from fuzz.census.filing import sources
from fuzz.census.ranking import Tier, ranked
from fuzz.census.records import Census, Lookup, Origin, Reports, State
from fuzz.census.tally import Tally
from fuzz.triage.bugs import Bug
from fuzz.triage.report.markdown import code
from fuzz.triage.witnesses import NOT_RUN
from warpsmith.builds.finished import PREFIX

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
    return _Markdown(code(text.replace("|", r"\|")))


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


def _origin(origin: Origin | None) -> str:
    if not origin:
        return "not judged"
    return origin.emitted_by or f"none: it needs {origin.needs}"


def _releases(cause: Cause, compilers: Sequence[str]) -> str:
    """What the bug's own repro does on each compiler.

    A build without assertions may miscompile where another crashes, so an effect that is not the row's is named.
    """
    outcomes, home = cause.main.entry.outcomes, cause.main.entry.home
    compilers = [name for name in compilers if name == home or not name.startswith(PREFIX)]  # It has one backend.
    groups: dict[str, list[str]] = {}
    for state, words in _STATES.items():
        for name in (name for name in compilers if cause.state(name) is state):
            effect = Effect.of(outcomes[name]) if state is State.SHOWS else cause.effect
            groups.setdefault(words if effect is cause.effect else f"shows as {effect} on", []).append(name)
    if unmeasured := [name for name in compilers if name not in outcomes]:
        groups["not measured on"] = unmeasured
    return "; ".join(f"{words} {_spans(names)}" for words, names in groups.items())


def _opinions(cause: Cause) -> list[str]:
    """What has confirmed the failure beyond the oracle that reported it. A crash is its own witness."""
    entry, said = cause.main.entry, []
    if (emulator := entry.witnesses.get("emulator", NOT_RUN)) != NOT_RUN:
        said.append(f"the emulator gives {emulator}")
    if (host := entry.witnesses.get("host_jit", NOT_RUN)) != NOT_RUN:
        said.append(f"LLVM's host backend {host}")
    if cause.effects.get(entry.home, cause.effect) is Effect.CRASH:
        wrong = [entry.outcomes[name].symptom for name, one in cause.effects.items() if one is Effect.WRONG_CODE]
        if wrong and (newest := wrong[-1]):
            said.append(f"without assertions, `{newest.oracle}` gives {newest.diagnostic}")
    elif entry.witnesses and not said:
        said.append(entry.witnesses["why"])
    return said


def _hardware(shape: Shape, cause: Cause, folder: Path) -> str:
    """A run is credited to the repro that had it."""
    assert shape.run
    result = _escaped(f"{'fails' if shape.run.fails else 'did not show'} on the {shape.run.device}")
    return result if shape is cause.main else f"{_repro_link(shape.bug, folder)} {result}"


def _witnesses(cause: Cause, folder: Path) -> _Markdown:
    runs = (_hardware(shape, cause, folder) for shape in cause.shapes if shape.run)
    return _Markdown("; ".join((*map(_escaped, _opinions(cause)), *runs)))


def _targets(cause: Cause) -> str:
    others = (shape.section for shape in cause.others if shape.section not in OUTSIDE_LLVM)
    return ", ".join(dict.fromkeys((cause.main.section, *others)))


def render(bugs: Sequence[Bug], census: Census, reports: Reports, folder: Path) -> str:
    """Links to repros are relative to `folder`."""
    causes, builds = causes_of(bugs, census, reports), llvm_builds(census) | census.builds
    tiers, ready = ranked(causes), sources(folder / "reports")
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
        "repro": lambda shape: _repro_link(shape.bug, folder),
        "targets": _targets,
        "origin": _origin,
        "releases": lambda cause: _releases(cause, list(builds)),
        "witnesses": lambda cause: _witnesses(cause, folder),
        "upstream": _upstream,
    }
    return environment.get_template("bugs.md").render(
        tiers=tiers,
        ready=[(cause, ready[name]) for cause in chain(*tiers.values()) if (name := cause.main.bug.name) in ready],
        first=tiers.get(Tier.FIRST, []),
        unseen=tiers.get(Tier.UNSEEN, []),
        tally=Tally.of(causes),
        entries=len(bugs),
        builds=builds,
        later=later_builds(llvm_builds(census)),
        base=BASE_RELEASE,
        effects=[effect for effect in Effect if any(cause.effect is effect for cause in causes)],
        Effect=Effect,
        Fate=Fate,
    )
