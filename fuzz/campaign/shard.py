"""One pytest test's share of a run: Hypothesis draws the recipes and shrinks those that fail."""

from __future__ import annotations

import itertools
import random
import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign.tally import Outcome
from fuzz.campaign.tasks import is_doubtful
from fuzz.triage.explain import evidence
from fuzz.triage.folders import digest, set_aside
from fuzz.triage.grouping import summary_of
from fuzz.triage.investigation import Investigator
from fuzz.triage.ledger import Ledger
from fuzz.triage.problem import fails_alike
from fuzz.triage.triage import Failure, Triage
from generators.backend import draw_recipes, shrink_recipe
from generators.build import Generated, generate
from generators.recipe import Profile, Recipe
from oracles.judge import judge_all
from oracles.subject import judge_subject
from oracles.toolchain import Toolchain
from oracles.verdict import Result
from warpsmith.case import write_whole
from warpsmith.source import read_subjects

_BATCH = 8
_HYPOTHESIS_SECONDS = 5.0  # By then it has deleted the records that it can; the IR passes go on from there.


@dataclass
class Budget:
    """For each of a worker's tests."""

    seconds: float  # Not counting the time for shrinking.
    cases: float
    overdrawn: float = 0.0  # A test ends with a whole batch, and the next ones make up for that.


class Record(NamedTuple):
    outcome: Outcome
    hits: list[str]
    reports: list[str]  # One for each new finding that this kernel gave.


def fuzz_shard(investigator: Investigator, ledger: Ledger, family: str, seed: str, budget: Budget) -> Iterator[Record]:
    """Judges at least one batch of kernels."""
    triage, source = investigator.triage, random.Random(seed)
    deadline = time.monotonic() + budget.seconds - budget.overdrawn
    for judged in itertools.count(_BATCH, _BATCH):
        _catch_up(triage, ledger)
        recipes = draw_recipes(source, family, _BATCH)
        # One architecture for the batch, so that ptxas takes it in one run.
        cases = [triage.generate(replace(one, header=recipes[-1].header[:1] + one.header[1:])) for one in recipes]
        for generated, result in zip(
            cases, judge_all(triage.tools, [(one.case, one.expectation) for one in cases]), strict=True
        ):
            if is_doubtful(result):
                set_aside(ledger.out, "inconclusive", generated.case.text(triage.tools.release))
            hits, failure = triage.explain(generated, result)
            record, started = Record(Outcome.of(generated, result), hits, []), time.monotonic()
            while failure:
                failure = _investigate(investigator, ledger, failure, record)
            deadline += time.monotonic() - started
            yield record
        if time.monotonic() > deadline or judged >= budget.cases:
            budget.overdrawn = max(time.monotonic() - deadline, 0.0)
            return


def _catch_up(triage: Triage, ledger: Ledger) -> None:
    triage.bugs = [bug for bug in triage.bugs if bug.known] + ledger.bugs()


def _investigate(investigator: Investigator, ledger: Ledger, failure: Failure, record: Record) -> Failure | None:
    saved = ledger.out / f"unminimized-{digest(failure.text)}.ll"
    ledger.out.mkdir(parents=True, exist_ok=True)
    write_whole(saved, failure.text)
    with ledger.claim(failure.signature):
        _catch_up(investigator.triage, ledger)
        report = investigator.investigate(failure)
        record.hits.extend(report.hits)
        if report.discovery:
            name, is_new = ledger.add(report.discovery)
            record.hits.append(name)
            if is_new:
                record.reports.append(_failure_report(investigator.triage.tools, ledger.out / name / "repro.ll"))
    if report.is_unconfirmed:
        set_aside(ledger.out, "unconfirmed", failure.text)
    saved.unlink(missing_ok=True)
    return report.rest


class _TimeIsUp(BaseException):
    """Not an Exception, which Hypothesis would take for a failure to shrink."""


def shrink_with_hypothesis(
    tools: Toolchain, profile: Profile, failing: Generated, result: Result, deadline: float
) -> tuple[Generated, Result]:
    deadline = min(deadline, time.monotonic() + _HYPOTHESIS_SECONDS)
    skipped = {failing.recipe.records[at] for at in failing.recipe.skipped}  # By content: their places will change.
    original = replace(failing.recipe, skipped=frozenset())

    found = [(failing, result)]

    @cache  # Hypothesis replays its best recipe.
    def failure(recipe: Recipe) -> tuple[Generated, Result] | None:
        if recipe == original:
            return failing, result
        if time.monotonic() > deadline:
            raise _TimeIsUp
        places = frozenset(at for at, record in enumerate(recipe.records) if record in skipped)
        smaller = generate(replace(recipe, skipped=places), profile)
        same = smaller.case.size <= failing.case.size and fails_alike(tools, smaller.case, result, smaller.expectation)
        found.extend([(smaller, same)] if same else [])
        return (smaller, same) if same else None

    with suppress(_TimeIsUp):
        shrink_recipe(original, lambda recipe: failure(recipe) is not None)
    return min(reversed(found), key=lambda pair: pair[0].case.size)


def _failure_report(tools: Toolchain, repro: Path) -> str:
    """The small kernel, its inputs, what went wrong, and how to see it again."""
    case, result = judge_subject(tools, read_subjects(repro)[0])
    replay = shlex.join(["warpsmith", "check", "--compiler", tools.compiler.name, str(repro)])
    lines = [
        f"{result.verdict}: {summary_of(case, result)}",
        "",
        case.text(tools.release),
        *evidence(result, case.parameters),
    ]
    return "\n".join([*lines, "", f"Saved as {repro}", f"Replay with: {replay}"])
