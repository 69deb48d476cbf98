"""Finds where a campaign's files and its database disagree, and takes back what the database has lost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fuzz.campaign.store import DATABASE, UNMINIMIZED, Store, failure_name
from fuzz.campaign.tasks import Side
from fuzz.triage.folders import PATTERNS, read_entries, read_facts
from fuzz.triage.triage import Failure
from oracles.verdict import Verdict
from warpsmith.errors import UserError
from warpsmith.files import read_text


def _strays(store: Store, side: Side) -> Iterator[Path]:
    """The folders of findings that the database lacks. One that names another compiler or target is not ours."""
    names = {bug.name for bug in store.findings[side]}
    for patterns in sorted(store.folder_of(side).glob(f"*/{PATTERNS}")):
        folder = patterns.parent
        if folder.name in names or folder.name.startswith(".") or folder.is_symlink():
            continue
        with suppress(UserError, KeyError, TypeError):
            facts = read_facts(folder)
            is_other_build = (
                side is Side.FOUND and facts["versions"]["compiler_identity"] != store.facts["compiler_identity"]
            )
            if is_other_build or facts["target"] != store.facts["target"]:
                continue
        yield folder


def damage_in(store: Store) -> list[str]:
    """A message for each file that is missing or unreadable."""
    messages = []
    for side in Side:
        for bug in store.findings[side]:
            try:
                if not read_text(bug.repro).strip():
                    raise UserError("it is empty")
            except UserError as error:
                messages.append(f"{bug.repro}: {error}")
            try:
                if not bug.variant_of:
                    read_facts(bug.repro.parent)
                    read_entries(bug.repro.parent)
            except UserError as error:
                messages.append(str(error))
        messages += [f"{folder} is not in {DATABASE}; resuming the campaign adds it" for folder in _strays(store, side)]
    return messages


def recover(store: Store) -> list[str]:
    """Adds the findings and failures that only the files have. Gives a message for each."""
    messages = []
    for side in Side:
        for folder in _strays(store, side):
            try:
                entries = read_entries(folder)
            except UserError as error:
                messages.append(f"{error}; `warpsmith check` still replays the repro beside it")
                continue
            store.add_bugs(side, entries)
            messages.append(f"{store.out / DATABASE} lacked {folder.name}, which was read back from its folder")
    for path in sorted((store.out / UNMINIMIZED).glob("*.ll")):
        with suppress(UserError, ValueError):  # A user's own file.
            failure = Failure(read_text(path), Verdict(path.name.rpartition("-")[0]), "")
            for side in Side:
                if path.name == failure_name(side, failure) and path.name not in store.failures:
                    store.add_failure(side, failure)
                    messages.append(f"{store.out / DATABASE} lacked {path.name}, which will be minimized")
    store.commit()
    return messages
