"""Khronos's validator of SPIR-V."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from oracles.artifact import Artifact
from oracles.setup import Unavailable
from oracles.validator import Check, Validator
from oracles.verdict import Result
from warpsmith.backends import diagnostics, spirv_tools
from warpsmith.case import Case


class SpirvVal(Validator):
    name = "spirv-val"

    def __init__(self) -> None:
        if not spirv_tools.are_installed():
            raise Unavailable(spirv_tools.HOW_TO_INSTALL)
        self.version = spirv_tools.version()

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        endings = [spirv_tools.validate(artifact.binary, case.triple) for case, artifact in builds]
        return [self.verdict_on(ended, diagnostics.of_spirv_val(ended)) for ended in endings]

    def check(self, case: Case, compiling: str) -> Check:
        command = shlex.join([*spirv_tools.validate_command(case.triple), "-"])
        return Check(f'{command} < "$object"', f"%if spirv-tools %{{ {compiling} | {command} %}}", pipe=command)
