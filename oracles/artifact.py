"""What a backend emitted, and all that depends on the language that it is in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from oracles.setup import Setup
from warpsmith.backends.compiler import Compiler
from warpsmith.backends.targets import NO_PTX, Codegen, PtxVersion
from warpsmith.ir.dialect import NEWEST


@dataclass(frozen=True)
class Artifact:
    text: str = ""  # Assembly, or an object file's disassembly.
    binary: bytes = b""  # The object file, if the backend makes one.
    release: int = NEWEST  # Of the LLVM that left it, where it is IR.


class Language:
    """A backend's output. This plain one is text that has no versions, and whose instructions are not counted."""

    comment = ";"
    terminator = "\n"  # Of each instruction.
    code_start = ""  # What an excerpt of it begins with.
    disassembler = ""  # The command that prints an object file.

    def artifact(self, printed: str) -> Artifact:
        """From the output of a compiler's task."""
        return Artifact(printed)

    def forms(self, artifact: Artifact) -> Sequence[str]:
        """Each instruction's opcode with its modifiers."""
        return ()

    def is_modelled(self, form: str) -> bool:
        return True

    def versions(self, setup: Setup, compiler: Compiler) -> list[PtxVersion]:
        """Those that the compiler and the assembler have in common, in order."""
        return [NO_PTX]

    def with_version(self, codegen: Codegen, setup: Setup, versions: Sequence[PtxVersion]) -> Codegen:
        """The options with one of `versions` filled in. Raises UserError if the assembler would not take them."""
        return codegen

    def portable(self, codegen: Codegen) -> Codegen:
        """The options with a version that the tools of a report's reader are sure to have."""
        return codegen
