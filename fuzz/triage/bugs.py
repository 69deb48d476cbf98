"""A bug as triage knows it: a symptom, a pattern and a repro. It is listed, or a run has found it."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fuzz.triage.grouping import Fingerprint
from fuzz.triage.patterns import Pattern
from oracles.symptom import HARDWARE_ONLY
from oracles.verdict import Result, Verdict
from warpsmith.backends.compiler import Compiler

_FINGERPRINT_KEY = "essence"  # In the stored formats.


@dataclass(frozen=True)
class Bug:
    """A bug that shows in several shapes has one of these for each. All but the first are its variants."""

    name: str
    verdict: Verdict
    message: str  # A regular expression for `verdict: signature`.
    pattern: Pattern
    repro: Path
    summary: str
    known: bool = True
    variant_of: str = ""
    fingerprint: Fingerprint | None = None
    found_on: str = ""  # A compiler's name, if LLVM 22 does not have it.
    minimized: Pattern = ()  # Too wide to steer by, but telling in a kernel that has only what it needs.
    is_avoided: bool = True  # Not if few of the kernels that have its pattern fail.

    @property
    def finding(self) -> str:
        return self.variant_of or self.name

    @property
    def needs_gpu(self) -> bool:
        """The output is right, so no emulator can show it. A list says so by how the entry's `message` ends."""
        return self.message.endswith(HARDWARE_ONLY)

    def is_claimed_for(self, compiler: Compiler) -> bool:
        """Whether it is news that the compiler lacks it. A release answers for the bugs of earlier ones."""
        if release := re.fullmatch(r"(?:llvm:|llc-)(\d+)", self.found_on):
            return compiler.name != "nvvm" and compiler.release >= int(release[1])
        return self.found_on in ("", compiler.name)

    def explains(self, result: Result) -> bool:
        """A listed bug may crash a build with assertions and miscompile in one without, so its message decides."""
        is_alike = result.verdict.is_finding and self.needs_gpu == result.is_hardware_only
        return is_alike and re.search(self.message, f"{result.verdict}: {result.signature}") is not None

    def as_json(self, root: Path) -> dict[str, Any]:
        """A repro under `root` is named from there, so that the folder can move."""
        data = asdict(self) | {"repro": str(self.repro if self.known else self.repro.relative_to(root))}
        del data["fingerprint"]
        return data | {_FINGERPRINT_KEY: self.fingerprint and self.fingerprint.as_json()}

    @staticmethod
    def from_json(data: dict[str, Any], root: Path) -> Bug:
        data = dict(data)
        saved = data.pop(_FINGERPRINT_KEY)
        fingerprint = saved and Fingerprint.from_json(saved)
        typed: dict[str, Any] = {"verdict": Verdict(data["verdict"]), "pattern": tuple(data["pattern"])}
        typed["minimized"] = tuple(data.get("minimized", ()))
        for part in (data["message"], *typed["pattern"]):
            re.compile(part)
        return Bug(**data | typed | dict[str, Any](repro=root / data["repro"], fingerprint=fingerprint))


def entries_of(finding: str, bugs: list[Bug]) -> list[Bug]:
    return [bug for bug in bugs if bug.finding == finding]


def kin_of(fingerprint: Fingerprint, bugs: list[Bug]) -> list[Bug]:
    """The entries of the finding that has this fingerprint, if there is one."""
    found = (bug for bug in bugs if not bug.known and bug.fingerprint and bug.fingerprint.is_same_bug(fingerprint))
    return next((entries_of(bug.finding, bugs) for bug in found), [])
