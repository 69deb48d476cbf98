"""DXIL as a backend's output."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oracles.artifact import Artifact, Language
from oracles.dxil.operations import OPERATIONS

_INSTRUCTION = re.compile(r"(?m)^  (?!uselistorder)(?:%\S+ = )?(?:.*@dx\.op\.\w+(\.\w+)?\(i32 (\d+)|(\w+))")
_UNMODELLED = {one.name for one in OPERATIONS.values() if not one.semantics}


def forms_in(text: str) -> list[str]:
    """An operation's name with its overload, or an instruction's opcode."""

    def name(opcode: str) -> str:
        return OPERATIONS[int(opcode)].name if int(opcode) in OPERATIONS else f"dx.op {opcode}"

    return [plain or name(opcode) + overload for overload, opcode, plain in _INSTRUCTION.findall(text)]


class Dxil(Language):
    code_start = "define "

    def forms(self, artifact: Artifact) -> Sequence[str]:
        return forms_in(artifact.text)

    def is_modelled(self, form: str) -> bool:
        return not form.startswith("dx.op") and form.partition(".")[0] not in _UNMODELLED
