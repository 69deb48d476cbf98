"""SPIR-V as a backend's output."""

from __future__ import annotations

from oracles.artifact import Artifact, Language
from warpsmith.backends import spirv_tools


class Spirv(Language):
    code_start = "= OpFunction"
    disassembler = "spirv-dis --no-color"

    def artifact(self, printed: str) -> Artifact:
        binary = bytes.fromhex(printed)
        return Artifact(spirv_tools.disassemble(binary), binary)
