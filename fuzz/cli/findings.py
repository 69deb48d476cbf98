"""`warpsmith findings`, `warpsmith report` and `warpsmith promote`: what a campaign has found."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fuzz.campaign.damage import damage_in
from fuzz.campaign.store import read_store
from fuzz.campaign.summary import summary_lines
from fuzz.cli import options
from fuzz.triage.folders import PATTERNS, read_entries
from fuzz.triage.known import add_to_list
from warpsmith.errors import UserError
from warpsmith.files import write_whole

Folder = Annotated[Path, Argument(metavar="DIR", help="The campaign's folder. It may be running.", readable=False)]


def findings(folder: Folder, as_json: options.Json = False) -> None:
    """List a campaign's findings."""
    store = read_store(folder)
    report = store.report() | {"damage": damage_in(store)}
    print(json.dumps(report) if as_json else "\n".join(summary_lines(report, is_whole=True)))


def report(
    folder: Folder,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Where to write it. The default is DIR/report.html.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a campaign's report, as one HTML page that needs nothing else."""
    from fuzz.campaign.report import render  # noqa: PLC0415 (slow to import, and only this command needs it)

    store, output = read_store(folder), output or folder / "report.html"
    for message in (damage := damage_in(store)):
        print(f"warpsmith: {message}", file=sys.stderr)
    page = render(store, damage)
    try:
        write_whole(output, page)
    except OSError as error:
        raise UserError(f"cannot write {output}: {error.strerror}") from None
    print(json.dumps({"report": str(output)}) if as_json else output)


def promote(
    finding: Annotated[Path, Argument(metavar="FINDING", help="A finding's folder, or its repro.ll.", readable=False)],
    known: Annotated[Path, Option(metavar="FILE", help="The list to add it to, or to start.")] = Path("known.toml"),
    name: Annotated[str | None, Option(metavar="NAME", help="Left out, the name of its folder.")] = None,
    summary: Annotated[str | None, Option(metavar="TEXT", help="Left out, its signature.")] = None,
) -> None:
    """Add a finding to a known-bug list of your own, for `run --known FILE`."""
    folder = finding.parent if finding.is_file() else finding
    if not (folder / PATTERNS).is_file():
        raise UserError(f"{finding} is not a finding of `run` or of pytest: there is no {PATTERNS} in {folder}")
    entries = read_entries(folder)
    try:
        add_to_list(known, entries, name or entries[0].name, summary or entries[0].summary)
    except OSError as error:
        raise UserError(f"cannot write {known}: {error.strerror}") from None
    print(f"added {name or entries[0].name} to {known}")
