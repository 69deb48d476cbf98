"""The interface to everything that says whether a compiler's output is valid, without running it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from oracles.artifact import Artifact
from oracles.setup import Setup
from oracles.symptom import Kind, Stage, Symptom
from oracles.verdict import Result, Verdict
from warpsmith.backends.diagnostics import Diagnostic, abridged
from warpsmith.backends.process import Exit
from warpsmith.case import Case


class Check(NamedTuple):
    """How an exported repro makes a validator's check without Warpsmith."""

    script: str  # A shell command that fails on the file "$new", or for an object file on "$object".
    lit: str  # A RUN line. The compiler's output is in %t.
    pipe: str = ""  # What the report's command is piped to, if it prints nothing readable by itself.
    programs: Mapping[str, str] = {}  # Paths that a reader may override, by the name of the program.


class Validator(ABC):
    name: ClassVar[str]
    stage: ClassVar[Stage] = Stage.OUTPUT  # With PASSES, its artifacts are the IR that the passes leave.
    replaces_backend: ClassVar[bool] = False  # It guesses what a backend would say, and is not asked beside one.
    foresees_hangs: ClassVar[bool] = False  # What it rejects may never end on hardware, and so is not run there.
    version = ""

    @classmethod
    def open(cls, setup: Setup) -> Self:
        """Raises Unavailable if something that it needs is not here."""
        return cls()

    @abstractmethod
    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        """A result for each, which is `ok` if it is valid."""

    def screen(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        """Like `validate`, for a campaign. It may spend its slow checks on only some of them."""
        return self.validate(builds)

    def may_repeat(self, artifact: Artifact, detail: str) -> bool:
        """False if the artifact plainly lacks what an earlier complaint was about."""
        return True

    def check(self, case: Case, compiling: str) -> Check | None:
        """`compiling` is the command of a lit test that prints the output."""
        return None

    def rejected_lines(self, artifact: Artifact, detail: str) -> dict[int, str]:
        """For a report: the lines of the artifact's text that a result's detail names, each with its complaint."""
        return {}

    def expectation(self, case: Case) -> str:
        """For a report, after "Expected:"."""
        return f"{case.target.output} that {self.name} accepts"

    @property
    def objection(self) -> str:
        """For a report: why the compiler is to blame."""
        return f"{self.name} rejects its output"

    def verdict_on(self, ended: Exit, diagnostic: Diagnostic) -> Result:
        """For a validator that is a program, from how it ended."""
        if ended.status == 0:
            return Result(Verdict.OK)
        if ended.status is None or ended.was_killed:
            cause = "is killed from outside" if ended.was_killed else "runs out of time or memory"
            return Result(Verdict.INCONCLUSIVE, f"{self.name} {cause}")
        kind = Kind.TOOL_CRASH if diagnostic.is_signal else Kind.REJECTED
        symptom = Symptom(kind, self.stage, self.name, diagnostic.message, diagnostic.place)
        return Result.of(symptom, abridged(ended.errors))
