"""How a worker does its tasks. It keeps nothing on disk, so it can be on any machine."""

from __future__ import annotations

import gc
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign.corpus import Inputs, first_failing, mutants
from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Contents, Plan, with_baseline
from fuzz.campaign.tally import Outcome
from fuzz.campaign.tasks import Answer, Batch, Results, Side, Task
from fuzz.triage.investigation import Investigator
from fuzz.triage.minimize import drop_records, shrink_with_hypothesis
from fuzz.triage.steering import Steering
from fuzz.triage.triage import Triage
from generators.build import Generated
from generators.recipe import Profile, Recipe
from oracles.judge import compile_case, judge, judge_all
from oracles.reference import Expectation
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import UserError

_LEAST_FREE_BYTES = 4 << 20
_ALLOCATIONS_PER_COLLECTION = 50_000


def collect_garbage_rarely() -> None:
    """Kernels make few cycles, and the collector would walk all the modules again and again."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def _is_doubtful(result: Result) -> bool:
    return result.verdict is Verdict.INCONCLUSIVE and bool(result.actual)


def _code(result: Result) -> str:
    """What a compiler made of a kernel, without its comments and the PTX version that it chose."""
    return re.sub(r"//.*|\.version.*|\s", "", result.ptx) or result.verdict


class _Drawn(NamedTuple):
    case: Case
    expectation: Expectation | None
    generated: Generated | None = None  # A mutant has neither of these two.
    steering: Steering | None = None
    others: Sequence[Inputs] = ()  # A mutant with other arguments.


class Workbench:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan, triage = plan, plan.triage(folder)
        self._tools, self._stack = triage.tools, ExitStack()
        self._sides = {
            Side.FOUND: Investigator(triage, shrink_with_hypothesis if plan.request.families else drop_records)
        }
        if older := triage.tools.baseline:
            self._sides[Side.FIXED] = Investigator(Triage(older, plan.profile, []))
        for investigator in self._sides.values():
            self._stack.enter_context(investigator.triage.tools)
            self._stack.enter_context(closing(investigator))
        pairs = zip(with_baseline(triage.tools), plan.identities, strict=True)
        self._contents = [Contents(one.compiler.name, one.compiler.files(), expected) for one, expected in pairs]

    def close(self) -> None:
        self._stack.close()

    def perform(self, task: Task) -> Answer:
        for side, investigator in self._sides.items():
            listed = self._plan.known if side is Side.FOUND else ()
            investigator.triage.bugs = [*listed, *task.findings[side]]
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

    def _recipe(self, index: int, batch: Batch) -> tuple[Recipe, Profile]:
        plan = self._plan
        if families := plan.request.families:
            from generators.drawing import drawn_recipe  # noqa: PLC0415 (Hypothesis is slow to import)

            return drawn_recipe(plan.seed, index, families[index % len(families)]), plan.profile
        return choose(plan.profile, plan.seed, index, batch.weights, plan.request.focus)

    def _cases(self, batch: Batch) -> Iterator[_Drawn]:
        triage, chosen = self._sides[Side.FOUND].triage, (self._recipe(index, batch) for index in batch.indices)
        if batch.source is not None:
            yield from (_Drawn(*first, others=others) for first, *others in mutants(self._tools, batch.source, chosen))
            return
        for recipe, profile in chosen:
            steering = triage.steering(recipe)
            generated = triage.generate(recipe, profile, steering)
            yield _Drawn(generated.case, generated.expectation, generated, steering)

    def _batch(self, batch: Batch) -> Results:
        answer, tools, cases = Results(), self._tools, list(self._cases(batch))
        results = judge_all(tools, [(one.case, one.expectation) for one in cases])
        for (first, expectation, generated, steering, others), on_first in zip(cases, results, strict=True):
            failing = first_failing(tools, on_first, others) if on_first.verdict is Verdict.OK else None
            case, result = failing or (first, on_first)
            outcome = Outcome.of_case(case, expectation, result)
            outcome = outcome.with_origin(generated, steering) if generated and steering else outcome
            judged = {Side.FOUND: result}
            if tools.baseline and _code(compile_case(tools.baseline, case)) != _code(result):
                outcome = replace(outcome, differs=True)
                if result.verdict is Verdict.OK:
                    judged[Side.FIXED] = judge(tools.baseline.on(result.device), case, expectation)
            for side, one in judged.items():
                if one.verdict.is_finding:
                    recipe = generated.recipe if generated else None
                    answer.explanations.append((side, self._sides[side].triage.explain(case, one, recipe)))
            answer.outcomes.append(outcome)
            answer.doubtful += [case.text(tools.release)] if _is_doubtful(result) else []
        return answer
