"""How a worker does its tasks. It keeps nothing on disk, so it can be on any machine."""

from __future__ import annotations

import gc
import itertools
import random
import re
import shutil
import socket
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign.breeding import Breeder, bred_recipe, halved_recipe
from fuzz.campaign.corpus import Inputs, first_failing, mutants
from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Contents, Plan, with_baseline
from fuzz.campaign.seeds import ON_TARGET, SMALL, Seed
from fuzz.campaign.tally import Outcome
from fuzz.campaign.tasks import Answer, Batch, Results, Side, Task
from fuzz.triage.investigation import Investigator
from fuzz.triage.minimize import drop_records, shrink_with_hypothesis
from fuzz.triage.steering import Steering
from fuzz.triage.triage import Triage
from generators.build import Generated
from generators.recipe import Profile, Recipe, seeded_recipe
from oracles.judge import compile_case, judge, judge_compiled
from oracles.reference import Expectation, Stop, interpret
from oracles.verdict import Result, Verdict
from warpsmith.case import Case
from warpsmith.errors import InvalidIR, UserError

_RECIPE_SHARE = 0.2  # Of the mutants of a seed that has a recipe. The others are changes to its IR.
_HALVED_SHARE = 0.4  # Of those of a large seed at the aim.
_SAMPLED = 8
_LEAST_FREE_BYTES = 4 << 20
_ALLOCATIONS_PER_COLLECTION = 50_000


def collect_garbage_rarely() -> None:
    """Kernels make few cycles, and the collector would walk all the modules again and again."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def _is_doubtful(result: Result) -> bool:
    return result.verdict is Verdict.INCONCLUSIVE and bool(result.actual)


def _shows_much(result: Result, expectation: Expectation | None) -> bool:
    """Mutants drift toward poison, which agrees with any code. And one wrong result hides another."""
    return result.verdict is Verdict.OK and expectation is not None and 4 * expectation.unknown < expectation.written


def _code(result: Result) -> str:
    """What a compiler made of a kernel, without its comments and the PTX version that it chose."""
    return re.sub(r"//.*|\.version.*|\s", "", result.ptx) or result.verdict


class _Drawn(NamedTuple):
    case: Case
    expectation: Expectation | None
    generated: Generated | None = None  # A mutant has neither of these two.
    steering: Steering | None = None
    others: Sequence[Inputs] = ()  # A mutant with other arguments.
    is_mutant: bool = False  # Of a seed's IR.
    founder: int = 0


class _Compiled(NamedTuple):
    drawn: _Drawn
    result: Result
    edges: int
    differs: bool  # From what the baseline makes of it.
    nearness: float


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
        self._breeder = Breeder(triage.tools, plan.profile, bool(plan.request.flags.arch or plan.request.flags.ptx))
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

    def _generated(self, recipe: Recipe, profile: Profile) -> _Drawn:
        triage = self._sides[Side.FOUND].triage
        steering = triage.steering(recipe)
        generated = triage.generate(recipe, profile, steering)
        return _Drawn(generated.case, generated.expectation, generated, steering)

    def _bred(self, index: int, parent: Seed, parents: Sequence[Seed]) -> _Drawn:
        source, profile = random.Random(f"bred {self._plan.seed} {index}"), self._plan.profile
        if parent.recipe and parent.tier and parent.size > SMALL and source.random() < _HALVED_SHARE:
            return self._generated(halved_recipe(parent.recipe, source), profile)
        # A changed shader could easily be one that no front end emits.
        if parent.recipe and (profile.target.is_shader or source.random() < _RECIPE_SHARE):
            recipes = [one.recipe for one in parents if one.recipe]
            return self._generated(bred_recipe(parent.recipe, recipes, source), profile)
        steering = self._sides[Side.FOUND].triage.steering(seeded_recipe(self._plan.seed, index))
        return _Drawn(steering(self._breeder.mutant(parent, source)), None, is_mutant=True)

    def _cases(self, batch: Batch) -> Iterator[_Drawn]:
        chosen = (self._recipe(index, batch) for index in batch.indices)
        if batch.source is not None:
            return (_Drawn(*first, others=others) for first, *others in mutants(self._tools, batch.source, chosen))
        if batch.parents:
            pairs = zip(batch.indices, itertools.cycle(batch.parents))
            return (self._bred(index, one, batch.parents)._replace(founder=one.founder) for index, one in pairs)
        return (self._generated(*one)._replace(founder=index) for index, one in zip(batch.indices, chosen, strict=True))

    def _asks_too_much(self, drawn: _Drawn, result: Result) -> bool:
        is_suspect = drawn.is_mutant and result.verdict in (Verdict.CRASH, Verdict.INVALID_OUTPUT)
        return is_suspect and not self._breeder.intrinsics.are_all_there(drawn.case)

    def _compiled(self, drawn: _Drawn) -> _Compiled | None:
        """None for a mutant of a seed that is not valid IR, or that calls what its processor lacks."""
        tools, case, is_mutant = self._tools, drawn.case, drawn.is_mutant
        tools.compiler.take_edges()
        try:
            result = compile_case(tools, case, is_valid=drawn.expectation is not None)
        except InvalidIR:
            if is_mutant:
                return None
            raise
        edges = tools.compiler.take_edges()
        if self._asks_too_much(drawn, result):
            return None
        differs = tools.baseline is not None and _code(compile_case(tools.baseline, case)) != _code(result)
        nearness = aim.nearness(edges, differs) if (aim := self._plan.request.aim) else 0.0
        return _Compiled(drawn, result, edges, differs, nearness)

    def _is_worth_running(self, one: _Compiled, number: int, batch: Batch) -> bool:
        """Running costs several compiles. Where the point is new code or a patch, only a sample of the rest runs."""
        if one.result.verdict is not Verdict.OK or one.nearness >= ON_TARGET or batch.reach.news(one.edges, True):
            return True
        return not (batch.parents or self._plan.request.aim) or number % _SAMPLED == 0

    def _if_defined(self, one: _Compiled) -> _Compiled | None:
        """A mutant may break a promise that it has gained, and then even a crash is no bug."""
        try:
            known = interpret(one.drawn.case, self._tools.release) if one.drawn.is_mutant else one.drawn.expectation
        except Stop:
            return None
        return one._replace(drawn=one.drawn._replace(expectation=known))

    def _batch(self, batch: Batch) -> Results:
        compiled = list(filter(None, map(self._compiled, self._cases(batch))))
        kept = [one for number, one in enumerate(compiled) if self._is_worth_running(one, number, batch)]
        kept = list(filter(None, map(self._if_defined, kept)))
        cases = [(one.drawn.case, one.drawn.expectation) for one in kept]
        answer = Results(screened=len(compiled) - len(kept))
        for one, result in zip(kept, judge_compiled(self._tools, cases, [one.result for one in kept]), strict=True):
            if self._asks_too_much(one.drawn, result):
                continue
            self._note(one, result, answer)
            is_compared = result.verdict in (Verdict.OK, Verdict.WRONG_CODE)
            is_aimed = self._plan.request.aim and (one.nearness >= ON_TARGET or (is_compared and not one.edges))
            if batch.reach.news(one.edges, is_compared) or is_aimed:
                drawn, text = one.drawn, one.drawn.case.text(self._tools.release)
                recipe = drawn.generated.recipe if drawn.generated else None
                shows_much = _shows_much(result, drawn.expectation)
                seed = Seed(text, recipe, is_compared, one.nearness, drawn.case.size, drawn.founder, shows_much)
                answer.seeds.append((seed, one.edges))
        return answer

    def _note(self, compiled: _Compiled, on_first: Result, answer: Results) -> None:
        tools, (first, expectation, generated, steering, others, *_) = self._tools, compiled.drawn
        failing = first_failing(tools, on_first, others) if on_first.verdict is Verdict.OK else None
        case, result = failing or (first, on_first)
        outcome = replace(Outcome.of_case(case, expectation, result), differs=compiled.differs)
        judged = {Side.FOUND: result}
        if tools.baseline and compiled.differs and result.verdict is Verdict.OK:
            judged[Side.FIXED] = judge(tools.baseline.on(result.device), case, expectation)
        for side, one in judged.items():
            if one.verdict.is_finding:
                recipe = generated.recipe if generated else None
                answer.explanations.append((side, self._sides[side].triage.explain(case, one, recipe)))
        answer.outcomes.append(outcome.with_origin(generated, steering) if generated and steering else outcome)
        answer.doubtful += [case.text(tools.release)] if _is_doubtful(result) else []
