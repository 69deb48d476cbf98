"""The findings of one pytest run, shared between its workers through a folder, so that a bug is shrunk once."""

from __future__ import annotations

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fuzz.triage.bugs import Bug
from fuzz.triage.folders import Discovery, digest, file_discovery
from warpsmith.case import write_whole


class Ledger:
    def __init__(self, folder: Path, out: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path, self.out = folder / "findings.json", out

    def bugs(self) -> list[Bug]:
        entries = json.loads(self._path.read_text()) if self._path.exists() else []
        return [Bug.from_json(entry, self.out) for entry in entries]

    def add(self, discovery: Discovery) -> tuple[str, bool]:
        """The finding's name, and whether it is a new one."""
        with self.claim("the ledger"):
            bugs = self.bugs()
            name, changed = file_discovery(self.out, discovery, bugs)
            entries = {bug.name: bug.as_json(self.out) for bug in (*bugs, *changed)}
            write_whole(self._path, json.dumps(list(entries.values())))
        return name, all(bug.name != name for bug in bugs)

    @contextmanager
    def claim(self, subject: str) -> Iterator[None]:
        """Waits until no other worker is busy with it."""
        with self._path.with_name(f"{digest(subject)}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
