"""What a worker is asked to do, and how it does it. It keeps nothing on disk, so it can be on any machine."""

from __future__ import annotations

import re
import shutil
import socket
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from fuzz.campaign.corpus import mutants
from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Contents, Plan, with_baseline
from fuzz.campaign.tally import Outcome
from fuzz.triage.bugs import Bug
from fuzz.triage.investigation import Investigator, Report
from fuzz.triage.triage import Explanation, Failure, Triage
from generators.build import Generated
from oracles.judge import compile_case, is_shared, judge, judge_all
from oracles.reference import Expectation
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError

_LEAST_FREE_BYTES = 4 << 20


class Side(StrEnum):
    FOUND = "found"
    FIXED = "fixed"  # What the baseline gets wrong and the compiler does not.


Findings = dict[Side, list[Bug]]


@dataclass(frozen=True)
class Batch:
    indices: range  # Places in the seeded stream.
    weights: dict[str, float]
    findings: Findings
    source: str | None = None  # A file of the corpus, to mutate in place of generating.


@dataclass(frozen=True)
class Investigation:
    side: Side
    failure: Failure
    findings: Findings


@dataclass
class Results:
    outcomes: list[Outcome] = field(default_factory=list)
    explanations: list[tuple[Side, Explanation]] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)  # Mismatches that are not surely bugs.


@dataclass(frozen=True)
class Lost:
    """In place of a task's answer."""

    reason: str
    details: str = ""


Task = Batch | Investigation
Answer = Results | Report | Lost


def is_doubtful(result: Result) -> bool:
    return result.verdict is Verdict.INCONCLUSIVE and bool(result.actual)


def _code(result: Result) -> str:
    """What a compiler made of a kernel, without its comments and the PTX version that it chose."""
    return re.sub(r"//.*|\.version.*|\s", "", result.ptx) or result.verdict


class Workbench:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan, triage = plan, plan.triage(folder)
        self._tools = triage.tools
        self._sides = {Side.FOUND: Investigator(triage)}
        if older := triage.tools.baseline:
            self._sides[Side.FIXED] = Investigator(Triage(older, plan.profile, []))
        pairs = zip(with_baseline(triage.tools), plan.identities, strict=True)
        self._contents = [Contents(one.compiler.name, one.compiler.files(), expected) for one, expected in pairs]

    def perform(self, task: Task) -> Answer:
        for side, investigator in self._sides.items():
            investigator.triage.bugs = [*self._plan.known * (side is Side.FOUND), *task.findings[side]]
        try:
            return self._batch(task) if isinstance(task, Batch) else self._sides[task.side].investigate(task.failure)
        finally:
            self._check_surroundings()

    def _check_surroundings(self) -> None:
        """A tool that is being replaced, or that cannot write, fails in ways that are no findings."""
        host, scratch = socket.gethostname(), tempfile.gettempdir()
        if shutil.disk_usage(scratch).free < _LEAST_FREE_BYTES:
            raise UserError(f"the disk of {scratch} on {host} is full; free some space, and run the same command")
        for contents in self._contents:
            contents.check()

    def _cases(self, batch: Batch) -> Iterator[tuple[Case, Expectation | None, Generated | None]]:
        plan, triage = self._plan, self._sides[Side.FOUND].triage
        chosen = (choose(plan.profile, plan.seed, index, batch.weights, plan.request.focus) for index in batch.indices)
        if batch.source is not None:
            yield from ((case, expectation, None) for case, expectation in mutants(triage, batch.source, chosen))
            return
        for recipe, profile in chosen:
            generated = triage.generate(recipe, profile)
            yield generated.case, generated.expectation, generated

    def _batch(self, batch: Batch) -> Results:
        answer, tools, cases = Results(), self._tools, list(self._cases(batch))
        results = judge_all(tools, [(case, expectation) for case, expectation, _ in cases])
        for (case, expectation, generated), result in zip(cases, results, strict=True):
            outcome = Outcome.of(generated, result) if generated else Outcome.of_case(case, expectation, result)
            judged = {Side.FOUND: result}
            if tools.baseline and _code(compile_case(tools.baseline, case)) != _code(result):
                outcome = replace(outcome, differs=True)
                if result.verdict is Verdict.OK:
                    judged[Side.FIXED] = judge(tools.baseline, case, expectation)
            for side, one in judged.items():
                triage = self._sides[side].triage
                if generated and one.verdict.is_finding:
                    answer.explanations.append((side, triage.explain(generated, one)))
                elif one.verdict.is_finding and not is_shared(triage.tools, case, one):
                    answer.explanations.append((side, Explanation([], triage.failure(case, one))))
            answer.outcomes.append(outcome)
            answer.doubtful += [case.text(tools.release)] if is_doubtful(result) else []
        return answer
