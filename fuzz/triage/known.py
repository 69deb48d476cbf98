"""The known-bug list: bugs that are reported as known, and that the generator mostly steers around."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from fuzz.triage.patterns import Pattern
from oracles.judge import judge_all
from oracles.subject import with_any_arguments
from oracles.toolchain import Toolchain
from oracles.verdict import Result, Verdict
from warpsmith.errors import UserError
from warpsmith.source import read_subjects

SHIPPED = Path(__file__).parents[1] / "known_bugs" / "list.toml"
FORMAT = 1


@dataclass(frozen=True)
class Bug:
    """An entry of the list, or a finding of the current run."""

    name: str
    verdict: Verdict
    message: str  # A regular expression for the signature.
    pattern: Pattern
    repro: Path
    summary: str
    known: bool = True

    def explains(self, result: Result) -> bool:
        """A listed bug may crash a build with assertions and miscompile in one without, so its message decides."""
        return (
            result.verdict.is_finding and re.search(self.message, f"{result.verdict}: {result.signature}") is not None
        )


def read_list(path: Path = SHIPPED) -> list[Bug]:
    data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    if data.get("format") != FORMAT:
        raise UserError(f"{path} has format {data.get('format')}, and this release reads format {FORMAT}")
    terms = data.get("terms", {})

    def expanded(pattern: list[str]) -> Pattern:
        return tuple(re.sub(r"\{([a-z_]+)\}", lambda match: f"(?:{terms[match[1]]})", part) for part in pattern)

    return [
        Bug(
            one["name"],
            Verdict(one["verdict"]),
            one["message"],
            expanded(one["pattern"]),
            path.with_name(f"{one['name']}.ll"),
            one["summary"],
        )
        for one in data.get("bug", [])
    ]


def still_failing(tools: Toolchain, bugs: list[Bug]) -> list[Bug]:
    """The bugs whose repros fail on this compiler. One that is fixed there suppresses nothing."""
    subjects = {bug: read_subjects(bug.repro)[0] for bug in bugs}
    cases = {
        bug: with_any_arguments(subject, tools.release)
        for bug, subject in subjects.items()
        if tools.accepts(subject.case.codegen)
    }
    results = judge_all(tools.emulated(), [(case, None) for case in cases.values()])
    return [bug for bug, result in zip(cases, results, strict=True) if bug.explains(result)]
