"""What a compiler and a processor take, as far as that can be said with no compiler to ask. `probing` asks one."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from importlib import resources
from typing import NamedTuple

from generators.intrinsics import Call
from warpsmith.backends.targets import Codegen, Target
from warpsmith.case import Case
from warpsmith.ir.dialect import first_release


class Answer(Enum):
    TAKEN = auto()
    ABSENT = auto()  # The compiler does not know the intrinsic, or its verifier rejects the call.
    REFUSED = auto()  # On this processor.
    BROKEN = auto()  # It fails in a way that is no refusal.


class Ability(NamedTuple):
    """Something that not every compiler has."""

    code: str = ""  # A probe: the body of a kernel that has the pointer `%p`. Without one, the release decides.
    since: int = 0  # The release that is taken to have it if there is nothing to ask.
    symbols: str = ""  # What the probe needs beside its kernel.
    arch: str = ""


@cache
def abilities() -> dict[str, Ability]:
    entries = tomllib.loads(resources.files(__package__).joinpath("abilities.toml").read_text())
    return {name: Ability(**entry) for name, entry in entries.items()}


class Support:
    def __init__(self, target: Target, release: int) -> None:
        self.target, self.release = target, release

    def has(self, name: str) -> bool:
        """An ability, an intrinsic or the operation of an atomicrmw."""
        return (abilities()[name].since if name in abilities() else first_release(name)) <= self.release

    def answers(self, calls: Sequence[Call], codegen: Codegen) -> list[Answer]:
        """No table says which processors have an intrinsic."""
        return [Answer.REFUSED] * len(calls)

    def takes(self, call: Call, codegen: Codegen) -> bool:
        return self.answers([call], codegen) == [Answer.TAKEN]

    def mistaken_in(self, case: Case) -> str:
        """An intrinsic that `takes` allowed the case to call, and that the processor turns out to lack."""
        return ""

    def lacks(self) -> list[str]:
        """The abilities that probes have found missing."""
        return []
