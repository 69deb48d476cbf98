"""Coverage as one HTML page, with no script and nothing to fetch. The template escapes all that it is given."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from fuzz.coverage.records import KINDS, FileCoverage, totals
from warpsmith.errors import UserError
from warpsmith.files import read_text


class Line(NamedTuple):
    number: int
    state: str  # A class of the page's style.
    count: int | None  # type: ignore[assignment]
    text: str


def _lines(file: FileCoverage, compared: FileCoverage | None) -> list[Line]:
    with suppress(UserError):  # The source of another's build may be elsewhere.
        partial = {line for (line, _), count in file.branches.items() if not count}

        def state(number: int) -> str:
            if not file.lines[number]:
                return "missed" if number in file.lines else ""
            return (
                "uncompared" if compared and not compared.lines[number] else "partial" if number in partial else "run"
            )

        texts = read_text(file.path).split("\n") if file.lines else []
        return [Line(number, state(number), file.lines.get(number), text) for number, text in enumerate(texts, 1)]
    return []


def render(title: str, kernels: int, files: Sequence[FileCoverage], compared: Sequence[FileCoverage] | None) -> str:
    """`compared` is the coverage of only the kernels that were run and compared, where that is known."""
    by_path = {one.path: one for one in compared or ()}
    environment = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("coverage.html").render(
        title=title,
        kernels=kernels,
        kinds=KINDS,
        totals=totals(files),
        compared=compared and totals(compared),
        files=[(file, _lines(file, by_path.get(file.path))) for file in files],
    )
