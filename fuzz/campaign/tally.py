"""Counts what a run has seen: verdicts, hits and coverage. Its size does not depend on the number of cases."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from fuzz.campaign.scheduling import Source
from fuzz.triage.attribution import Certainty
from fuzz.triage.bugs import Bug
from fuzz.triage.folders import file_name
from fuzz.triage.steering import Steering, live_instructions
from fuzz.triage.triage import Count, settings_of
from generators.build import Generated
from generators.features import features_for
from oracles.reference import Expectation
from oracles.targets import pipeline_for
from oracles.verdict import Result, Verdict
from warpsmith.backends.targets import Target
from warpsmith.case import Case
from warpsmith.ir.dialect import NEWEST

_LEAST_EXECUTED = 0.1  # A run that executes a smaller share of its cases has tested almost nothing.
_REMEMBERED = 1 << 16  # Kernels. Those that come twice are tiny and come often, so they stay among these.
_MOST_REASONS = 200
_DOUBT = "\n"  # Between a bug's name and a doubt.


@dataclass(frozen=True)
class Outcome:
    """What became of one kernel, small enough to send between processes."""

    identity: int
    verdict: Verdict
    reason: str
    executor: str
    oracles: tuple[str, ...]
    compiled: bool
    compile_only: bool
    ptx_instructions: int
    bits: tuple[int, int]  # Written by the kernel, and not compared.
    settings: tuple[str, ...]
    emitted: frozenset[str]
    executed: frozenset[str]
    features: frozenset[str] = frozenset()
    observed: frozenset[str] = frozenset()
    family: str = ""
    differs: bool = False  # From what the baseline made of it.
    instructions: int = 0  # Live ones, of a generated kernel.
    removed: int = 0  # How many more it would have without steering.
    replaced: tuple[tuple[str, int], ...] = ()  # The sites that steering replaced, by bug.
    is_variant: bool = False  # Of a kernel that has an outcome of its own.

    def with_origin(self, generated: Generated, steering: Steering) -> Outcome:
        features, live = generated.draft.features, live_instructions(generated.case)
        return replace(
            self,
            features=frozenset(features.values()),
            observed=frozenset(features[one.record] for one in live if one.record in features),
            family=generated.recipe.family,
            instructions=len(live),
            removed=max(steering.size_without() - len(live), 0),
            replaced=tuple(steering.replaced.items()),
        )

    @staticmethod
    def of_case(case: Case, expectation: Expectation | None, result: Result, release: int = NEWEST) -> Outcome:
        forms = pipeline_for(case.target).language.forms(result.artifact)
        return Outcome(
            int.from_bytes(hashlib.blake2b(case.ir(release).encode(), digest_size=7).digest()),
            result.verdict,
            "" if result.verdict.is_finding else result.signature,
            result.executor,
            result.oracles,
            bool(result.ptx) and result.verdict is not Verdict.INVALID_OUTPUT,
            result.compile_only,
            len(forms),
            (expectation.written, expectation.unknown) if expectation else (0, 0),
            settings_of(case),
            frozenset(forms),
            result.forms,
        )


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # Why cases got no answer.
    executors: Counter[str] = field(default_factory=Counter)
    oracles: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)  # By the name of the finding or listed bug.
    probable: Counter[str] = field(default_factory=Counter)  # Failures that are only probably a listed bug.
    doubts: Counter[str] = field(default_factory=Counter)  # What could not be shown for those.
    steered: Counter[str] = field(default_factory=Counter)  # Replaced sites, by the bug that was avoided.
    fixed: Counter[str] = field(default_factory=Counter)  # Hits of the baseline's bugs.
    generated: Counter[str] = field(default_factory=Counter)
    observed: Counter[str] = field(default_factory=Counter)
    emitted: Counter[str] = field(default_factory=Counter)
    executed_forms: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    incidents: Counter[str] = field(default_factory=Counter)  # Work that was lost, and why.
    sources: Counter[str] = field(default_factory=Counter)  # Cases, by where they came from.
    left_out: Counter[str] = field(default_factory=Counter)  # What the compiler lacks.

    def __post_init__(self) -> None:
        self._seen = memoryview(bytearray(8 * _REMEMBERED)).cast("Q")

    def saved(self) -> dict[str, Counter[str]]:
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @staticmethod
    def restored(saved: dict[str, dict[str, int]]) -> Tally:
        tally = Tally(
            **{name: Counter({key: int(count) for key, count in counts.items()}) for name, counts in saved.items()}
        )
        if "compile_only" not in tally.totals:  # Some folders of format 1 have this count only among the reasons.
            counts = (
                count for reason, count in tally.reasons.items() if reason.startswith("inconclusive: nothing runs")
            )
            tally.totals["compile_only"] = sum(counts)
        return tally

    @property
    def cases(self) -> int:
        return self.verdicts.total()

    @property
    def executed(self) -> int:
        return self.executors.total()

    @property
    def tested_enough(self) -> bool:
        """Where no oracle could run a kernel, the checks on its compile are all that was asked for."""
        compared = self.verdicts[Verdict.OK] + self.verdicts[Verdict.WRONG_CODE]  # Not those that only the passes ran.
        return compared + self.totals["compile_only"] > _LEAST_EXECUTED * self.cases

    def add(self, outcome: Outcome) -> None:
        if outcome.is_variant:
            self._add_variant(outcome)
            return
        if self._seen[outcome.identity % _REMEMBERED] == outcome.identity:
            return
        self._seen[outcome.identity % _REMEMBERED] = outcome.identity
        self.verdicts[outcome.verdict] += 1
        self.sources[Source.of(outcome.family)] += 1
        self.totals.update(
            compiled=outcome.compiled, compile_only=outcome.compile_only, compiled_differently=outcome.differs
        )
        self.totals.update(instructions=outcome.instructions, removed=outcome.removed, steered=bool(outcome.replaced))
        self.steered.update(dict(outcome.replaced))
        self.generated.update(outcome.features)
        self.emitted.update(outcome.emitted)
        self.oracles.update(outcome.oracles)
        if outcome.reason:
            count_reason(self.reasons, f"{outcome.verdict}: {outcome.reason}")
        if outcome.executor:
            self.executors[outcome.executor] += 1
            self.observed.update(outcome.observed)
            self.executed_forms.update(outcome.executed)
            written, unknown = outcome.bits
            self.totals.update(ptx_instructions=outcome.ptx_instructions, output_bits=written, uncompared_bits=unknown)

    def _add_variant(self, outcome: Outcome) -> None:
        self.totals["variants"] += 1
        if outcome.reason:
            count_reason(self.reasons, f"{outcome.verdict}: in a variant, {outcome.reason}")
        self.emitted.update(outcome.emitted)
        if outcome.executor:
            self.executed_forms.update(outcome.executed)
            self.totals.update(executed_variants=1, ptx_instructions_of_variants=outcome.ptx_instructions)

    def count(self, hit: Count) -> None:
        (self.probable if hit.doubt else self.hits)[hit.finding] += 1
        if hit.doubt:
            self.doubts[f"{hit.finding}{_DOUBT}{hit.doubt}"] += 1

    def retract(self, finding: str, certainty: str) -> None:
        (self.probable if certainty == Certainty.PROBABLE else self.hits)[finding] -= 1

    def as_json(self, target: Target, bugs: list[Bug], fixed: list[Bug], samples: Path) -> dict[str, Any]:
        """`samples` is the folder of minimized failures that are probably known."""
        language = pipeline_for(target).language
        features = {
            one.name: {"generated": self.generated[one.name], "observed": self.observed[one.name]}
            for one in features_for(target)
        }
        return {
            "cases": self.cases,
            "compiled": self.totals["compiled"],
            "executed": self.executed,
            "executed_by": dict(self.executors),
            "sources": dict(self.sources),
            "left_out": sorted(self.left_out),
            "oracles": dict(self.oracles),
            "ptx_instructions": self.totals["ptx_instructions"],
            "variants": {
                "cases": self.totals["variants"],
                "executed": self.totals["executed_variants"],
                "ptx_instructions": self.totals["ptx_instructions_of_variants"],
            },
            "verdicts": dict(self.verdicts.most_common()),
            "reasons": dict(self.reasons.most_common()),
            "incidents": dict(self.incidents.most_common()),
            "findings": _listed(bugs, self.hits) + self._probably_known(bugs, samples),
            "steering": {
                "kernels": self.totals["steered"],
                "instructions": self.totals["instructions"] + self.totals["removed"],
                "removed": self.totals["removed"],
                "replaced": dict(self.steered.most_common()),
            },
            "fixed": _listed(fixed, self.fixed),
            "compiled_differently": self.totals["compiled_differently"],
            "coverage": {
                "output_bits": self.totals["output_bits"],
                "uncompared_bits": self.totals["uncompared_bits"],
                "features": features,
                "forms_emitted": sorted(self.emitted),
                "forms_executed": sorted(self.executed_forms),
                "forms_not_emulated": sorted(form for form in self.emitted if not language.is_modelled(form)),
            },
        }

    def _probably_known(self, bugs: list[Bug], samples: Path) -> list[dict[str, Any]]:
        """The repro of each is its smallest sample, or the listed one until there is a sample."""
        found = _listed([bug for bug in bugs if bug.known], self.probable)
        for one in found:
            own = sorted((samples / file_name(one["name"])).glob("*.ll"), key=lambda path: (path.stat().st_size, path))
            pairs = (text.partition(_DOUBT) for text, _ in self.doubts.most_common())
            doubt = next((doubt for name, _, doubt in pairs if name == one["name"]), "")
            one |= {"certainty": Certainty.PROBABLE, "doubt": doubt, "samples": list(map(str, own))}
            one["repro"] = str(own[0]) if own else one["repro"]
        return found


def count_reason(reasons: Counter[str], reason: str) -> None:
    reasons[reason if reason in reasons or len(reasons) < _MOST_REASONS else "other reasons"] += 1


def _listed(bugs: list[Bug], hits: Counter[str]) -> list[dict[str, Any]]:
    """The run's own findings, and the listed bugs that it met. A finding that has since been listed is known."""
    shapes = Counter(bug.finding for bug in bugs if not bug.known)
    listed = {bug.finding for bug in bugs if bug.known}
    heads: dict[str, Bug] = {}
    for bug in sorted(bugs, key=lambda bug: (bug.known, bool(bug.variant_of))):
        if hits[bug.finding] or not bug.known:
            heads.setdefault(bug.finding, bug)
    return [
        {
            "verdict": bug.verdict,
            "signature": bug.summary,
            "known": name if name in listed else False,
            "certainty": Certainty.CONFIRMED if name in listed else None,
            "repro": str(bug.repro),
            "name": name,
            "hits": hits[name],
            "pass": bug.fingerprint and bug.fingerprint.blamed,
            "instructions": bug.fingerprint and bug.fingerprint.size,
            "variants": max(shapes[name] - 1, 0),
        }
        for name, bug in sorted(heads.items(), key=lambda entry: (entry[0] in listed, entry[0]))
    ]
