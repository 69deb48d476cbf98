"""The interface to a compiler under test."""

from __future__ import annotations

import hashlib
import mmap
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from warpsmith import limits
from warpsmith.backends.process import Exit
from warpsmith.backends.targets import Codegen, PtxVersion, Target

_CAST_ASSERTION = b"argument of incompatible type!"  # No build of LLVM with assertions is without it.
NO_BACKEND = "unable to get target"  # As llc says it.


@dataclass(frozen=True)
class Capabilities:
    """What a tool accepts. Checked beforehand, because LLVM only warns about an unknown CPU or feature."""

    architectures: frozenset[str]
    ptx_versions: frozenset[PtxVersion]
    has_backend: bool = True

    @staticmethod
    def from_help(text: str) -> Capabilities:
        """Reads the output of `-mattr=help`."""
        versions = re.findall(r"^\s+ptx(\d+)(\d)\s", text, re.MULTILINE)
        return Capabilities(
            frozenset(re.findall(r"^\s+(sm_\d+[af]?|[\w-]+(?= +- Select the \S+ processor))\s", text, re.MULTILINE)),
            frozenset((int(major), int(minor)) for major, minor in versions),
            not re.search(f"{NO_BACKEND}|invalid target|No available targets", text),
        )


class Task(NamedTuple):
    """By goal, the output is nothing, IR after the passes, IR that the backend has lowered, or the backend's output.

    To lower, the backend must be told where to stop. An object file comes as hex digits.
    """

    ir: str
    triple: str
    codegen: Codegen
    goal: Literal["verify", "optimize", "lower", "compile"] = "compile"
    seconds: float = limits.COMPILE_SECONDS
    pass_options: tuple[str, ...] = ()  # LLVM's own command-line options, while the passes run.
    backend_options: tuple[str, ...] = ()  # And while the backend does.
    symbolize: bool = False  # A stack trace with names costs ten compiles.
    is_valid: bool = False  # The IR is known to be.
    verifies_after: bool = False  # llc verifies the IR that it selects from. A library can only do so at the end.

    @property
    def all_backend_options(self) -> tuple[str, ...]:
        return self.codegen.backend_options + self.backend_options

    @property
    def makes_object(self) -> bool:
        return self.goal == "compile" and self.codegen.target.is_binary


class Compiler(Protocol):
    name: str
    version: str
    release: int
    takes_options: bool

    def capabilities(self, target: Target) -> Capabilities: ...

    def files(self) -> list[Path]:
        """What the compiler is made of."""

    def check_passes(self, codegen: Codegen) -> None:
        """Raises UserError unless this compiler can run the pipeline."""

    def run(self, task: Task) -> Exit:
        """Ends as `opt` or `llc` would, with any complaint in the errors."""

    def take_edges(self) -> int:
        """In a coverage build, a bit for each edge that was taken since the last call. A crash tells of none."""

    def close(self) -> None: ...


def identity(files: Iterable[Path]) -> str:
    """A digest of a compiler's contents, which changes when it is rebuilt."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def has_assertions(files: Iterable[Path]) -> bool:
    for path in files:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as image:
            if image.find(_CAST_ASSERTION) >= 0:
                return True
    return False
