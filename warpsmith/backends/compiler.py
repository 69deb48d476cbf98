"""The interface to a compiler under test."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Protocol

from warpsmith.backends.process import Exit
from warpsmith.backends.targets import Codegen, PtxVersion


@dataclass(frozen=True)
class Capabilities:
    """What a tool accepts. Checked beforehand, because LLVM only warns about an unknown CPU or feature."""

    architectures: frozenset[str]
    ptx_versions: frozenset[PtxVersion]

    @staticmethod
    def from_help(text: str) -> Capabilities:
        """Reads the output of `-mattr=help`."""
        versions = re.findall(r"^\s+ptx(\d+)(\d)\s", text, re.MULTILINE)
        return Capabilities(
            frozenset(re.findall(r"^\s+(sm_\d+[af]?)\s", text, re.MULTILINE)),
            frozenset((int(major), int(minor)) for major, minor in versions),
        )


class Compiler(Protocol):
    name: str
    version: str
    release: int
    capabilities: Capabilities

    def check_passes(self, passes: str) -> None:
        """Raises UserError unless this compiler can run the pipeline."""

    def verify(self, ir: str, triple: str) -> Exit:
        """Parses and verifies. What happens after that, if anything does, is of no interest."""

    def compile(self, ir: str, triple: str, codegen: Codegen, seconds: float) -> Exit:
        """Compiles as `llc` would: the PTX is the output, and any complaint is in the errors."""

    def close(self) -> None: ...
