"""Khronos's validator of SPIR-V."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from oracles.artifact import Artifact
from oracles.setup import Unavailable
from oracles.validator import Check, Validator
from oracles.verdict import Result, Verdict
from warpsmith.backends import diagnostics, spirv_tools
from warpsmith.backends.process import Exit
from warpsmith.case import Case
from warpsmith.ir.model import SHADER_STAGE, attribute

_UNKNOWN_NUMBER = re.compile(r"Invalid (opcode|[\w ]+ operand): \d+")


class SpirvVal(Validator):
    name = "spirv-val"

    def __init__(self) -> None:
        if not spirv_tools.are_installed():
            raise Unavailable(spirv_tools.HOW_TO_INSTALL)
        self.version = spirv_tools.version()

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        endings = [spirv_tools.validate(artifact.binary, case.triple, _has_entry(case)) for case, artifact in builds]
        return [self._verdict(case, ended) for (case, _), ended in zip(builds, endings, strict=True)]

    def _verdict(self, case: Case, ended: Exit) -> Result:
        has_extensions = any("spirv-ext" in option for option in case.codegen.options)
        if has_extensions and (unknown := _UNKNOWN_NUMBER.search(ended.errors)):
            return Result(
                Verdict.INCONCLUSIVE, f"spirv-val {self.version} may be too old for its extensions", unknown[0]
            )
        return self.verdict_on(ended, diagnostics.of_spirv_val(ended))

    def rejected_lines(self, artifact: Artifact, detail: str) -> dict[int, str]:
        """It quotes the instruction last, as spirv-dis prints it. Equal lines break the rule alike."""
        complaint = re.search(r"error: (?:line \d+: )?(.*)", detail)
        quoted = re.findall(r"(?m)^  ((?:%\S+ = )?Op\w+.*)", detail)
        if not complaint or not quoted:
            return {}
        lines = enumerate(artifact.text.splitlines(), 1)
        return {number: complaint[1] for number, line in lines if line.split() == quoted[-1].split()}

    def check(self, case: Case, compiling: str) -> Check:
        command = shlex.join([*spirv_tools.validate_command(case.triple, _has_entry(case)), "-"])
        return Check(f'{command} < "$object"', f"%if spirv-tools %{{ {compiling} | {command} %}}", pipe=command)


def _has_entry(case: Case) -> bool:
    return any(attribute(function.attributes, SHADER_STAGE) for function in case.module.functions)
