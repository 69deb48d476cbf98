"""Counts what a run has seen: verdicts, findings and coverage."""

from __future__ import annotations

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from fuzz.triage.known import Bug
from fuzz.triage.triage import Hit
from generators.build import Generated
from generators.features import FEATURES
from oracles.ptx.control import is_implemented
from oracles.ptx.emulator import parsed
from oracles.ptx.stops import Unsupported
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.ir.edit import without_dead_code

_LEAST_EXECUTED = 0.1  # A run that executes a smaller share of its cases has tested almost nothing.


@dataclass(frozen=True)
class Outcome:
    """What became of one kernel, small enough to send between processes."""

    identity: bytes
    verdict: Verdict
    reason: str
    executor: str
    compiled: bool
    ptx_instructions: int
    bits: tuple[int, int]  # Written by the kernel, and not compared.
    features: frozenset[str]
    observed: frozenset[str]
    emitted: frozenset[str]
    executed: frozenset[str]
    bugs: tuple[Bug, ...]
    differs: bool = False  # From what the baseline made of it.
    fixed: tuple[Bug, ...] = ()

    @staticmethod
    def of(generated: Generated, result: Result, hits: list[Hit]) -> Outcome:
        try:
            forms = parsed(result.ptx).forms
        except Unsupported:
            forms = []
        expectation, features = generated.expectation, generated.draft.features
        return Outcome(
            hashlib.blake2b(generated.case.ir().encode(), digest_size=8).digest(),
            result.verdict,
            "" if result.verdict.is_finding else result.signature,
            result.executor,
            bool(result.ptx) and result.verdict is not Verdict.INVALID_OUTPUT,
            len(forms),
            (expectation.written, expectation.unknown),
            frozenset(features.values()),
            frozenset(features[line] for line in observed_records(generated.case) if line in features),
            frozenset(forms),
            result.forms,
            tuple(hit.bug for hit in hits),
        )


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)  # Why cases got no answer.
    executors: Counter[str] = field(default_factory=Counter)
    hits: Counter[Bug] = field(default_factory=Counter)
    generated: Counter[str] = field(default_factory=Counter)
    observed: Counter[str] = field(default_factory=Counter)
    emitted: set[str] = field(default_factory=set)
    executed_forms: set[str] = field(default_factory=set)
    fixed: Counter[Bug] = field(default_factory=Counter)
    compiled_differently: int = 0
    compiled: int = 0
    ptx_instructions: int = 0
    written_bits: int = 0
    uncompared_bits: int = 0
    _seen: set[bytes] = field(default_factory=set)

    @property
    def cases(self) -> int:
        return self.verdicts.total()

    @property
    def executed(self) -> int:
        return self.executors.total()

    @property
    def tested_enough(self) -> bool:
        return self.executed > _LEAST_EXECUTED * self.cases

    @property
    def new_bugs(self) -> list[Bug]:
        return [bug for bug in self.hits if not bug.known]

    def add(self, outcome: Outcome) -> None:
        self.hits.update(outcome.bugs)
        self.fixed.update(outcome.fixed)
        if outcome.identity in self._seen:
            return
        self._seen.add(outcome.identity)
        self.verdicts[outcome.verdict] += 1
        self.compiled += outcome.compiled
        self.compiled_differently += outcome.differs
        self.generated.update(outcome.features)
        self.emitted |= outcome.emitted
        if outcome.reason:
            self.reasons[f"{outcome.verdict}: {outcome.reason}"] += 1
        if outcome.executor:
            self.executors[outcome.executor] += 1
            self.observed.update(outcome.observed)
            self.executed_forms |= outcome.executed if outcome.executor == "emulator" else outcome.emitted
            self.ptx_instructions += outcome.ptx_instructions
            self.written_bits += outcome.bits[0]
            self.uncompared_bits += outcome.bits[1]

    def as_json(self) -> dict[str, Any]:
        features = {
            one.name: {"generated": self.generated[one.name], "observed": self.observed[one.name]} for one in FEATURES
        }
        return {
            "cases": self.cases,
            "compiled": self.compiled,
            "executed": self.executed,
            "executed_by": dict(self.executors),
            "ptx_instructions": self.ptx_instructions,
            "verdicts": dict(self.verdicts.most_common()),
            "reasons": dict(self.reasons.most_common()),
            "findings": _listed(self.hits),
            "fixed": _listed(self.fixed),
            "compiled_differently": self.compiled_differently,
            "coverage": {
                "output_bits": self.written_bits,
                "uncompared_bits": self.uncompared_bits,
                "features": features,
                "forms_emitted": sorted(self.emitted),
                "forms_executed": sorted(self.executed_forms),
                "forms_not_emulated": sorted(form for form in self.emitted if not is_implemented(form)),
            },
        }


def _listed(bugs: Counter[Bug]) -> list[dict[str, Any]]:
    return [
        {
            "verdict": bug.verdict,
            "signature": bug.summary,
            "known": bug.known,
            "repro": str(bug.repro),
            "name": bug.name,
            "hits": hits,
        }
        for bug, hits in sorted(bugs.items(), key=lambda entry: (entry[0].known, entry[0].name))
    ]


def observed_records(case: Case) -> set[int]:
    """The records with an instruction that has an effect, or that such an instruction depends on."""
    return {step.line for function in case.module.functions for step in without_dead_code(function).instructions()}
