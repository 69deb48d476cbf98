"""The findings of one run, shared between its workers through a folder, so that a bug is shrunk once."""

from __future__ import annotations

import fcntl
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from fuzz.triage.known import Bug
from oracles.verdict import Result, Verdict
from warpsmith.case import write_whole


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def folder_name(verdict: Verdict, summary: str) -> str:
    words = re.findall(r"[a-z0-9]+", summary.lower())
    return "-".join([verdict, "-".join(words)[:48].strip("-"), digest(summary)])


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[Path, Bug] = {}

    def bugs(self) -> list[Bug]:
        for path in sorted(set(self._folder.glob("*.json")) - set(self._read)):
            data = json.loads(path.read_text())
            typed = {
                "verdict": Verdict(data["verdict"]),
                "pattern": tuple(data["pattern"]),
                "repro": Path(data["repro"]),
            }
            self._read[path] = Bug(**data | typed)
        return list(self._read.values())

    def add(self, bug: Bug) -> None:
        write_whole(self._folder / f"{digest(repr(bug))}.json", json.dumps(asdict(bug), default=str))

    @contextmanager
    def claim(self, result: Result) -> Iterator[None]:
        """Waits until no other worker is shrinking a failure with this signature."""
        with (self._folder / f"{digest(result.signature)}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
