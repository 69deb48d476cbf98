"""A campaign as one HTML page, with no script and nothing to fetch. The template escapes all that it is given."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from fuzz.campaign.store import Moment, Store
from fuzz.campaign.summary import spell_duration
from fuzz.triage.attribution import Certainty
from fuzz.triage.folders import read_facts
from warpsmith.backends.targets import Target, target_named
from warpsmith.errors import UserError

_WIDTH, _HEIGHT = 460, 170  # Of a plot's area.
_MOST_CHARACTERS = 60_000  # Of one file.
_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, *(3600 * hours for hours in (1, 2, 3, 6, 12, 24)))
_MOST_TICKS = 6


class Plot(NamedTuple):
    title: str
    points: str
    across: list[tuple[float, str]]  # Ticks, by position.
    up: list[tuple[float, int]]
    last: int


def _step(most: float, preferred: Sequence[int] = ()) -> int:
    unit = preferred[-1] if preferred else 1
    steps = (*preferred, *(unit * digit * 10**power for power in range(12) for digit in (1, 2, 5)))
    return next(step for step in steps if most <= step * _MOST_TICKS)


def _plot(title: str, history: list[Moment], value: Callable[[Moment], int]) -> Plot:
    seconds, last = max(history[-1].seconds, 1), value(history[-1])
    step = _step(last)
    top = max(math.ceil(last / step), 1) * step

    def x(at: float) -> float:
        return round(_WIDTH * at / seconds, 1)

    def y(amount: float) -> float:
        return round(_HEIGHT * (1 - amount / top), 1)

    points = [f"{x(new.seconds)},{y(value(one))}" for old, new in pairwise(history) for one in (old, new)]
    across = [(x(at), spell_duration(at)) for at in range(0, int(seconds) + 1, _step(seconds, _TIME_STEPS))]
    up = [(y(at), at) for at in range(0, top + 1, step)]
    return Plot(title, " ".join([f"0,{_HEIGHT}", *points]), across, up, last)


def _text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            text = file.read(_MOST_CHARACTERS + 1)
    except OSError:  # Each kind of finding has only some of the files.
        return ""
    return f"{text[:_MOST_CHARACTERS]}\n... (the rest is in {path.name})" if len(text) > _MOST_CHARACTERS else text


def _detailed(finding: dict[str, Any], target: Target) -> dict[str, Any]:
    """A listed bug has only its repro."""
    repro = Path(finding["repro"])
    files, facts = {"IR": _text(repro)}, {}
    if repro.name == "repro.ll":
        with suppress(UserError):  # The page names it as damage.
            facts = read_facts(repro.parent)
        files["What the tool printed"] = _text(repro.with_name("crash.txt"))
        files["IR after the passes"] = _text(repro.with_name("changed.ll"))
        files[target.output] = _text(repro.with_suffix(f".{target.suffix}"))
        files |= {f"IR of {path.stem}": _text(path) for path in sorted(repro.parent.glob("variant-*.ll"))}
    evidence = facts.get("evidence", "") if finding["verdict"] == "wrong-code" else ""
    return finding | {"facts": facts, "files": files, "evidence": evidence}


def render(store: Store, damage: Sequence[str] = ()) -> str:
    report, history = store.report(), [Moment(0, 0, 0, 0), *store.history, store.now]
    target = target_named(report["target"])
    plots = [
        _plot("Findings", history, lambda moment: moment.findings),
        _plot("Instruction forms", history, lambda moment: moment.forms),
        _plot("Cases", history, lambda moment: moment.cases),
    ]
    sections = {
        "New findings": [one for one in report["findings"] if not one["known"]],
        "Probably known": [one for one in report["findings"] if one["certainty"] == Certainty.PROBABLE],
        "Known bugs that were met": [one for one in report["findings"] if one["certainty"] == Certainty.CONFIRMED],
        "Fixed since the baseline": report["fixed"],
    }
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        report=report,
        damage=damage,
        duration=spell_duration(report["seconds"]),
        plots=[plot for plot in plots if plot.last or plot.title == "Findings"],
        width=_WIDTH,
        height=_HEIGHT,
        sections={title: [_detailed(one, target) for one in findings] for title, findings in sections.items()},
    )
