"""What a failing test of `pytest fuzz/` prints, and where its findings are left."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from fuzz.campaign.runner import Campaign
from fuzz.campaign.store import UNMINIMIZED, Store
from fuzz.options import TOOLS
from fuzz.triage.attribution import Certainty
from fuzz.triage.bugs import Bug
from fuzz.triage.folders import read_facts
from fuzz.triage.triage import Failure
from oracles.setup import Setup
from warpsmith.files import read_text


def _command(setup: Setup, name: str, *words: str | Path) -> str:
    return shlex.join(["warpsmith", name, *TOOLS.spelled(setup), *map(str, words)])


def _of_finding(bug: Bug, setup: Setup) -> str:
    """The small kernel, its inputs, what went wrong, and how to see it again."""
    kernel = re.sub(r"(?m)^; RUN: .*\n", "", read_text(bug.repro))
    parts = f"{bug.verdict}: {bug.summary}", kernel.rstrip(), read_facts(bug.repro.parent).get("evidence", "")
    where = f"Saved as {bug.repro}\nReplay with: {_command(setup, 'check', bug.repro)}"
    return "\n\n".join([*filter(None, parts), where])


def _of_unshrunk(failure: Failure, paths: list[Path], setup: Setup, out: Path) -> str:
    path = paths[0]
    lines = [
        f"{failure.verdict}: {failure.signature}",
        "It was not shrunk in time, so it may be a known bug in a new shape.",
        f"Saved as {path}" + (f"\nThat folder has {len(paths) - 1} more that fail alike." if paths[1:] else ""),
        f"Shrink with: {_command(setup, 'minimize', path, '-o', out / f'small-{path.name}')}",
    ]
    return "\n".join(lines)


def _of_probable(finding: dict[str, Any]) -> str:
    lines = [f"{finding['hits']} failures are only probably the known bug {finding['name']}: {finding['doubt']}."]
    return "\n".join(lines + [f"Saved as {path}" for path in finding["samples"]])


def failure_messages(campaign: Campaign) -> dict[str, list[str]]:
    """By the family of the kernel that failed."""
    store, request = campaign.store, campaign.plan.request
    messages: dict[str, list[str]] = defaultdict(list)
    for bug in store.new_findings:
        messages[campaign.family_of[bug.name]].append(_of_finding(bug, request.setup))
    unshrunk: dict[str, list[str]] = defaultdict(list)
    for name, failure in store.unexplained.items():
        unshrunk[failure.signature].append(name)
    for names in unshrunk.values():
        failure, paths = store.failures[names[0]][1], [store.out / UNMINIMIZED / name for name in names]
        messages[failure.family].append(_of_unshrunk(failure, paths, request.setup, store.out))
    messages[request.families[0]] += campaign.errors.values()
    if request.is_strict:
        probable = (one for one in store.report()["findings"] if one["certainty"] == Certainty.PROBABLE)
        messages[request.families[0]] += map(_of_probable, probable)
    for family in set(messages) - set(request.families):  # That of the kernels from which mutation starts.
        messages[request.families[0]] += messages.pop(family)
    return dict(messages)


def link_findings(store: Store, out: Path) -> None:
    """Each finding and each failure that is not shrunk is also in `out` itself, whichever campaign met it last."""
    saved = {bug.name: bug.repro.parent for bug in store.new_findings}
    saved |= {f"{UNMINIMIZED}-{name}": store.out / UNMINIMIZED / name for name in store.unexplained}
    for name, path in saved.items():
        link = out / name
        if link.is_symlink():
            link.unlink(missing_ok=True)
        with suppress(OSError):  # A user's folder has that name, or the file system has no links.
            link.symlink_to(path.relative_to(out))
