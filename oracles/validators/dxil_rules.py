"""Holds DXIL to the rules that Microsoft's validator checks. No package has that validator."""

from __future__ import annotations

import re
from collections.abc import Sequence

from oracles.artifact import Artifact
from oracles.dxil.program import read_program
from oracles.dxil.rules import NOT_VALID, Violation, violations
from oracles.symptom import Kind, Symptom
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import InvalidIR


class DxilRules(Validator):
    name = "dxil-rules"

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return [self._verdict(case, artifact.text) for case, artifact in builds]

    def _verdict(self, case: Case, text: str) -> Result:
        try:
            broken = next(violations(read_program(text)), None)
        except InvalidIR as error:  # The backend prints its module without verifying it.
            if case.module.written and case.module.written.obstacle:
                return Result(Verdict.INCONCLUSIVE, "the DXIL cannot be read", str(error))
            broken = Violation(NOT_VALID, error.line or 0)
        if not broken:
            return Result(Verdict.OK)
        where = (
            f"line {broken.line}: {broken.rule}\n{text.splitlines()[broken.line - 1]}" if broken.line else broken.rule
        )
        return Result.of(Symptom(Kind.REJECTED, self.stage, self.name, broken.rule), where)

    def rejected_lines(self, artifact: Artifact, detail: str) -> dict[int, str]:
        return {int(line): rule for line, rule in re.findall(r"^line (\d+): (.*)", detail)}

    def expectation(self, case: Case) -> str:
        return "DXIL that keeps the validation rules of its specification"

    @property
    def objection(self) -> str:
        return "its output breaks a validation rule of DXIL"
