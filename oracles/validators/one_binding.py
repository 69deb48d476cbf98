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

_FIRST_TO_UNDO_PHIS = 22  # Its backend copies the accesses through a phi of pointers into the blocks before it.
_MERGE = r"""grep -E '= (phi|select .*,) (ptr|target)'"""


def _merges_in(case: Case, optimized: str) -> list[bindings.Merge]:
    changed = changed_case(case, optimized)
    return list(bindings.new_merges(case.module, changed.module)) if changed else []


class OneBinding(Validator):
    name = "bindings"
    stage = Stage.PASSES
    replaces_backend = True

    def validate(self, builds: Sequence[tuple[Case, Artifact]]) -> list[Result]:
        return [self._verdict(_merges_in(case, artifact.text), artifact.release) for case, artifact in builds]

    def _verdict(self, merges: list[bindings.Merge], release: int) -> Result:
        if not merges:
            return Result(Verdict.OK)
        is_spared = release >= _FIRST_TO_UNDO_PHIS
        if not (merge := next((one for one in merges if not (is_spared and one.is_phi_of_pointers)), None)):
            return Result(Verdict.INCONCLUSIVE, "only the backend can say whether it undoes a phi of pointers")
        diagnostic = f"the passes make {merge.words} of different bindings"
        return Result.of(Symptom(Kind.BROKEN_RULE, self.stage, self.name, diagnostic), str(merge))

    def check(self, case: Case, compiling: str) -> Check:
        return Check(f'if {_MERGE} "$new"; then exit 1; fi', f"not {_MERGE} %t")

    def expectation(self, case: Case) -> str:
        return "that each access still leads back to one binding, as DXIL requires"

    @property
    def objection(self) -> str:
        return "DXIL cannot express what the passes leave"
