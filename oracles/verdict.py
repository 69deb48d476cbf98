"""The verdict on one kernel, with its evidence."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from oracles.buffers import Buffers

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


def worst(exit_codes: Iterable[int]) -> int:
    return max(exit_codes, key=(0, SKIP, FINDING, BAD_USAGE).index, default=0)


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    signature: str = ""  # One line that is the same each time this failure happens; or the reason for no answer.
    detail: str = ""  # What a tool printed, or where the fault was.
    expected: Buffers = ()
    actual: Buffers = ()
    ptx: str = ""  # The backend's output as text, for any target.
    executor: str = ""  # Which one ran it, if its outcome was compared.
    forms: frozenset[str] = frozenset()  # The PTX instruction forms that the emulator ran.
    oracles: tuple[str, ...] = ()  # Those that ran, by name.
    optimized: str = ""  # The IR after `--passes`.
    binary: bytes = b""  # The backend's output, where that is an object file.
