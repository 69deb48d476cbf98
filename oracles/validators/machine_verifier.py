"""LLVM's verifier of machine code."""

from __future__ import annotations

from collections.abc import Sequence

from oracles.artifact import Artifact
from oracles.symptom import Stage
from oracles.validator import Validator
from oracles.verdict import Result, Verdict
from warpsmith.case import Case


class MachineVerifier(Validator):
    """The target's `backend_options` run it inside the compiler, so what it rejects is a crash."""

    name = "machine-verifier"
    stage = Stage.BACKEND

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        """It has passed whatever the backend emitted."""
        return [Result(Verdict.OK)] * len(builds)
