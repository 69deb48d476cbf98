"""`warpsmith coverage`."""

from __future__ import annotations

import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fuzz.campaign.profiles import profile_for
from fuzz.campaign.store import has_held_a_campaign, read_store
from fuzz.cli import options
from fuzz.coverage.measuring import Meter
from fuzz.coverage.page import render
from fuzz.coverage.records import KINDS, FileCoverage, as_lcov, totals
from fuzz.options import SEED, TOOLS, or_drawn
from generators.probing import probed
from generators.stream import cases_from
from oracles.reading import subjects_for
from oracles.toolchain import Setup, Toolchain
from warpsmith.backends.catalog import own_build
from warpsmith.backends.targets import DEFAULT_TARGET, target_named
from warpsmith.case import Case
from warpsmith.errors import UserError
from warpsmith.files import read_text, write_whole
from warpsmith.flags import CODEGEN, Flags
from warpsmith.source import saved_subject

_PAGE, _LCOV = "coverage.html", "coverage.lcov"


@options.taking(setup=TOOLS, flags=CODEGEN, seed=SEED)
def coverage(
    paths: Annotated[
        list[Path] | None,
        Argument(metavar="[PATH...]", help="Campaigns, .ll files or folders of them. Left out, kernels are generated."),
    ] = None,
    *,
    setup: Setup,
    flags: Flags,
    seed: int | None,
    count: Annotated[int, Option(min=1, metavar="N", help="How many kernels to generate.")] = 1000,
    out: Annotated[Path, Option(metavar="DIR", help=f"Where {_PAGE} and {_LCOV} go.")] = Path("warpsmith-coverage"),
    as_json: options.Json = False,
) -> None:
    """Show which lines and selection patterns of a backend were reached. It needs a build with coverage."""
    stores = {path: read_store(path) for path in paths or () if has_held_a_campaign(path)}
    seeds = [seed for store in stores.values() for seed in store.corpus.seeds]
    for path, store in stores.items():
        if not store.has_edges:
            raise UserError(
                f"{path} kept no kernels, since it did not run on a build from `toolchains build --coverage`"
            )
        if setup.compiler == Setup.compiler:
            setup = replace(setup, compiler=store.facts["compiler"].rpartition(" (")[0])
    build = own_build(setup.compiler)
    target = target_named(flags.target or (build.target if build else DEFAULT_TARGET.name))
    flags, others = replace(flags, target=target.name), [path for path in paths or () if path not in stores]
    with Meter(setup, target) as meter, Toolchain(setup.emulated()) as tools:
        meter.compile(saved_subject(one.text).case for one in seeds if one.is_compared)
        compared = meter.files() if seeds else None
        meter.compile(saved_subject(one.text).case for one in seeds if not one.is_compared)
        meter.compile(_read(tools, others, flags) if paths else _generated(tools, flags, or_drawn(seed), count))
        files = meter.files()
    if not meter.compiled:
        raise UserError(f"there is no kernel for {setup.compiler} in {', '.join(map(str, paths or ()))}")
    try:
        out.mkdir(parents=True, exist_ok=True)
        write_whole(out / _PAGE, render(setup.compiler, meter.compiled, files, compared))
        write_whole(out / _LCOV, as_lcov(files))
    except OSError as error:
        raise UserError(f"cannot write to {out}: {error.strerror}") from None
    facts = {"compiler": setup.compiler, "kernels": meter.compiled, "page": str(out / _PAGE), "lcov": str(out / _LCOV)}
    if as_json:
        shares = {"reached": _shares(files), "compared": compared and _shares(compared)}
        print(json.dumps(facts | shares | {"files": {str(one.path): _shares([one]) for one in files}}))
    else:
        print(*_table(files, compared), "{kernels} kernels; {page}; {lcov}".format_map(facts), sep="\n")


def _generated(tools: Toolchain, flags: Flags, seed: int, count: int) -> Iterator[Case]:
    return itertools.islice(cases_from(seed, probed(profile_for(tools, flags), tools)), count)


def _read(tools: Toolchain, paths: Sequence[Path], flags: Flags) -> Iterator[Case]:
    """A file that was named must be read. One that lies in a folder may be passed over."""
    for path in paths:
        for file in sorted(path.rglob("*.ll")) if path.is_dir() else [path]:
            try:
                yield from (subject.case for subject in subjects_for(tools, read_text(file), flags))
            except UserError as error:
                if file == path:
                    raise UserError(f"{file}: {error}") from None
                print(f"warpsmith: {file} is left out: {error}", file=sys.stderr)


def _shares(files: Sequence[FileCoverage]) -> dict[str, dict[str, int]]:
    return {kind: share._asdict() for kind, share in totals(files).items()}


def _table(files: Sequence[FileCoverage], compared: Sequence[FileCoverage] | None) -> list[str]:
    rows = [(one.path.name, one.shares()) for one in files] + [("all", totals(files))]
    rows += [("all, by compared kernels", totals(compared))] if compared else []
    cells = [("", *KINDS), *((name, *map(str, shares.values())) for name, shares in rows)]
    width = max(len(row[0]) for row in cells)
    return [name.ljust(width) + "".join(cell.rjust(17) for cell in rest) for name, *rest in cells]
