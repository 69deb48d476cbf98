"""Builds a backend without a patch and with it. The user's tree is only read."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import NamedTuple

from fuzz.patches.diffs import Diff
from warpsmith.backends.catalog import LLVMLITE_RELEASE
from warpsmith.backends.targets import Target
from warpsmith.builds import finished
from warpsmith.builds.making import Order, make
from warpsmith.builds.rules import Design
from warpsmith.errors import UserError

_MARK = "-patch-"
_MOST_KEPT = 4  # Patched builds. Each takes hundreds of megabytes, and a patch goes through many versions.


class Sides(NamedTuple):
    baseline: str
    compiler: str
    diff: Diff | None  # With the line numbers of the compiler's source.


def build_sides(diff: Diff, target: Target, source: Path | None, release: int | None, jobs: int) -> Sides:
    design = Design(target.backend, has_coverage=True, also=diff.other_parts())
    order = Order.place(target, design, source, release, LLVMLITE_RELEASE)
    before, after = diff.sides(sources := order.sources())
    if before == after:
        raise UserError(f"the patch changes nothing that {target.backend} is built from")
    baseline = make(order, jobs, "" if before is sources else f"{order.name}-unpatched", before)
    exact = Diff.between(before, after)
    digest = hashlib.sha256("".join([baseline.digest, *map(str, exact.files)]).encode()).hexdigest()[:8]
    patched = make(order, jobs, f"{target.name}-{order.package.release}{_MARK}{digest}", after)
    _forget_older(patched)
    return Sides(baseline.name, patched.name, exact)


def _forget_older(newest: finished.Build) -> None:
    newest.folder.touch()
    ours = [one for one in finished.finished_builds() if one.name[:-8].endswith(_MARK)]
    for build in sorted(ours, key=lambda one: one.folder.stat().st_mtime)[:-_MOST_KEPT]:
        finished.remove(build.name)
