"""The passes must not bring together bindings that an access kept apart, since DXIL cannot express that."""

from __future__ import annotations

from collections.abc import Sequence

from oracles import bindings
from oracles.artifact import Artifact
from oracles.refinement import changed_case
from oracles.symptom import Kind, Stage, Symptom
from oracles.validator import Check, Validator
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_MERGE = r"""grep -E '= (phi|select .*,) (ptr|target)'"""


def _merge_in(case: Case, optimized: str) -> bindings.Merge | None:
    changed = changed_case(case, optimized)
    return bindings.new_merge(case.module, changed.module) if changed else None


class OneBinding(Validator):
    name = "bindings"
    stage = Stage.PASSES

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return [self._verdict(_merge_in(case, artifact.text)) for case, artifact in builds]

    def _verdict(self, merge: bindings.Merge | None) -> Result:
        if not merge:
            return Result(Verdict.OK)
        diagnostic = f"the passes make {merge.words} of different bindings"
        return Result.of(Symptom(Kind.BROKEN_RULE, self.stage, self.name, diagnostic), str(merge))

    def check(self, case: Case, compiling: str) -> Check:
        return Check(f'if {_MERGE} "$new"; then exit 1; fi', f"not {_MERGE} %t")

    def expectation(self, case: Case) -> str:
        return "that each access still leads back to one binding, as DXIL requires"

    @property
    def objection(self) -> str:
        return "DXIL cannot express what the passes leave"
