"""One pytest test's share of a run: Hypothesis draws the recipes and shrinks those that fail."""

from __future__ import annotations

import itertools
import math
import random
import shlex
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from fuzz.campaign.tally import Outcome
from fuzz.triage.explain import evidence
from fuzz.triage.problem import fails_alike
from fuzz.triage.triage import Hit, Triage
from generators.backend import draw_recipes, shrink_recipe
from generators.build import Generated, generate
from generators.recipe import Profile, Recipe
from oracles.judge import judge_all
from oracles.toolchain import Toolchain
from oracles.verdict import Result

_BATCH = 8
_HYPOTHESIS_SECONDS = 5.0  # By then it has deleted the records that it can; the IR passes go on from there.


class Budget(NamedTuple):
    seconds: float  # Not counting the time for shrinking.
    cases: float


def fuzz_shard(triage: Triage, family: str, seed: str, budget: Budget) -> Iterator[tuple[Outcome, list[Hit]]]:
    """Judges at least one batch of kernels."""
    source, deadline = random.Random(seed), time.monotonic() + budget.seconds
    for judged in itertools.count(_BATCH, _BATCH):
        recipes = draw_recipes(source, family, _BATCH)
        # One architecture for the batch, so that ptxas takes it in one run.
        cases = [triage.generate(replace(one, header=recipes[-1].header[:1] + one.header[1:])) for one in recipes]
        for generated, result in zip(
            cases, judge_all(triage.tools, [(one.case, one.expectation) for one in cases]), strict=True
        ):
            started = time.monotonic()
            hits = triage.hits(generated, result, math.inf, shrink_with_hypothesis)
            deadline += (time.monotonic() - started) * any(hit.minimized for hit in hits)
            yield Outcome.of(generated, result, hits), hits
        if time.monotonic() > deadline or judged >= budget.cases:
            return


def shrink_with_hypothesis(
    tools: Toolchain, profile: Profile, failing: Generated, result: Result, deadline: float
) -> tuple[Generated, Result]:
    deadline = min(deadline, time.monotonic() + _HYPOTHESIS_SECONDS)
    skipped = {failing.recipe.records[at] for at in failing.recipe.skipped}  # By content: their places will change.
    original = replace(failing.recipe, skipped=frozenset())

    @cache  # Hypothesis replays its best recipe, and must get the same answer when the time is up.
    def failure(recipe: Recipe) -> tuple[Generated, Result] | None:
        if recipe == original:
            return failing, result
        if time.monotonic() > deadline:
            return None
        places = frozenset(at for at, record in enumerate(recipe.records) if record in skipped)
        smaller = generate(replace(recipe, skipped=places), profile)
        same = smaller.case.size <= failing.case.size and fails_alike(tools, smaller.case, result, smaller.expectation)
        return (smaller, same) if same else None

    return failure(shrink_recipe(original, lambda recipe: failure(recipe) is not None)) or (failing, result)


def failure_report(triage: Triage, hit: Hit) -> str:
    """The small kernel, its inputs, what went wrong, and how to see it again."""
    assert hit.minimized is not None
    case, result = hit.minimized
    replay = shlex.join(["warpsmith", "check", "--compiler", triage.tools.compiler.name, str(hit.bug.repro)])
    lines = [
        f"{result.verdict}: {hit.bug.summary}",
        "",
        case.text(triage.tools.release),
        *evidence(result, case.entry.parameters),
    ]
    return "\n".join([*lines, "", f"Saved as {hit.bug.repro}", f"Replay with: {replay}"])
