"""The verdict on one kernel, with its evidence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from oracles.artifact import Artifact
from oracles.buffers import Buffers
from oracles.checked import Checked
from oracles.symptom import Kind, Stage, Symptom

FINDING, BAD_USAGE, SKIP = 1, 2, 125  # Exit codes. 125 makes `git bisect run` skip.


class Verdict(StrEnum):
    OK = "ok"
    WRONG_CODE = "wrong-code"
    CRASH = "crash"
    HANG = "hang"
    INVALID_OUTPUT = "invalid-output"
    UNSUPPORTED = "unsupported"
    UNDEFINED = "undefined"
    INCONCLUSIVE = "inconclusive"

    @property
    def is_finding(self) -> bool:
        return self in (Verdict.WRONG_CODE, Verdict.CRASH, Verdict.HANG, Verdict.INVALID_OUTPUT)

    @property
    def exit_code(self) -> int:
        return 0 if self is Verdict.OK else FINDING if self.is_finding else SKIP


_VERDICTS = {
    **dict.fromkeys((Kind.ERROR, Kind.SIGNAL), Verdict.CRASH),
    Kind.TIMEOUT: Verdict.HANG,
    **dict.fromkeys((Kind.REJECTED, Kind.TOOL_CRASH, Kind.BROKEN_RULE), Verdict.INVALID_OUTPUT),
}


def worst(exit_codes: Iterable[int]) -> int:
    return max(exit_codes, key=(0, SKIP, FINDING, BAD_USAGE).index, default=0)


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    signature: str = ""  # For people: a finding's symptom in one line, or the reason for no answer.
    detail: str = ""  # What a tool printed, or where the fault was.
    expected: Buffers = ()
    actual: Buffers = ()
    ptx: str = ""  # The backend's output as text, for any target.
    executor: str = ""  # Which one ran it, if its outcome was compared.
    forms: frozenset[str] = frozenset()  # The instruction forms that ran.
    oracles: tuple[str, ...] = ()  # Those that ran, by name.
    optimized: str = ""  # The IR after `--passes`.
    binary: bytes = b""  # The backend's output, where that is an object file.
    symptom: Symptom | None = None  # Of a finding.
    device: str = ""  # The kind of GPU that ran it.
    compile_only: bool = False  # It compiled, and the target has nothing here that could run it.
    checked: Checked | None = None  # For a function from a user's file.
    doubt: str = ""  # Of a compile: why it cannot be `ok`, even if its runs are right.

    @staticmethod
    def of(symptom: Symptom, detail: str = "") -> Result:
        return Result(Verdict.OK).failing(symptom, detail)

    @property
    def artifact(self) -> Artifact:
        return Artifact(self.ptx, self.binary)

    @property
    def kind(self) -> Kind | None:
        return self.symptom.kind if self.symptom else None

    @property
    def ir_stage(self) -> Stage | None:
        """The stage after which the IR itself is wrong, if that is the finding."""
        return self.symptom.ir_stage if self.symptom else None

    @property
    def is_hardware_only(self) -> bool:
        return self.symptom is not None and self.symptom.is_hardware_only

    def failing(self, symptom: Symptom, detail: str = "") -> Result:
        verdict = _VERDICTS.get(symptom.kind, Verdict.WRONG_CODE)
        return replace(self, verdict=verdict, signature=symptom.signature, detail=detail, symptom=symptom)

    def uncompared(self, reason: str) -> Result:
        """A run that shows nothing either way."""
        return replace(self, verdict=Verdict.INCONCLUSIVE, signature=reason, symptom=None, executor="", oracles=())

    def after(self, built: Result) -> Result:
        """With the compiler's output, and the oracles that had passed it."""
        oracles = built.oracles + tuple(one for one in self.oracles if one not in built.oracles)
        return replace(self, ptx=built.ptx, optimized=built.optimized, binary=built.binary, oracles=oracles)
