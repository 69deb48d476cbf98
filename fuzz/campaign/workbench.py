"""How a worker does its tasks. It keeps nothing on disk, so it can be on any machine."""

from __future__ import annotations

import gc
import re
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fuzz.campaign.corpus import first_failing
from fuzz.campaign.cutting import Judged, culprits
from fuzz.campaign.drawing import Drawer, Drawn
from fuzz.campaign.plan import Contents, Plan, with_baseline
from fuzz.campaign.scheduling import KERNEL_WORK
from fuzz.campaign.seeds import ON_TARGET, Seed, packed
from fuzz.campaign.tally import Outcome
from fuzz.campaign.tasks import Answer, Batch, Results, Side, Task
from fuzz.triage.investigation import Investigator
from fuzz.triage.minimize import drop_records, shrink_with_hypothesis
from fuzz.triage.triage import Explanation, Triage
from generators.build import generate
from generators.recipe import MIXED, Recipe
from oracles.judge import compile_case, judge, judge_all, judge_compiled, validate_all
from oracles.reference import Expectation, Stop, interpret
from oracles.targets import pipeline_for
from oracles.verdict import Result, Verdict
from warpsmith.backends.ptxas import NEEDS_ANOTHER_TARGET
from warpsmith.case import Case
from warpsmith.errors import InvalidIR, UserError

_SAMPLED = 8
_FIRST_SECONDS = 5.0  # For a compile. One that takes longer gets the full time when it is investigated.
_MUTANT_STEPS = 10_000  # A changed loop may never end. One generated kernel in a hundred takes 3,000.
_QUIET_BATCHES = 20  # After so many, the releases that an investigation has asked are let go.
_FORM_BITS = 1 << 15
_ONLY_COMPILED = "it calls intrinsics that are only compiled and validated"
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


def _as_edges(case: Case, result: Result) -> int:
    """A bit for each instruction form in the output, which stands in for the code that made it."""
    forms = set(pipeline_for(case.target).language.forms(result.artifact))
    return sum({1 << zlib.crc32(form.encode()) % _FORM_BITS for form in forms})


class _Compiled(NamedTuple):
    drawn: Drawn
    result: Result
    edges: int
    differs: bool  # From what the baseline makes of it.
    nearness: float


class Workbench:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan, triage = plan, plan.triage(folder)
        self._profile = triage.profile
        self._tools, self._stack = triage.tools, ExitStack()
        self._sides = {
            Side.FOUND: Investigator(triage, shrink_with_hypothesis if plan.request.families else drop_records)
        }
        if older := triage.tools.baseline:
            self._sides[Side.FIXED] = Investigator(Triage(older, triage.profile, []))
        for investigator in self._sides.values():
            self._stack.enter_context(investigator.triage.tools)
        self._drawer, self._batches_in_a_row = Drawer(plan, triage), 0
        pairs = zip(with_baseline(triage.tools), plan.identities, strict=True)
        self._contents = [Contents(one.compiler.name, one.compiler.files(), expected) for one, expected in pairs]

    def close(self) -> None:
        self._stack.close()

    def perform(self, task: Task) -> Answer:
        for side, investigator in self._sides.items():
            listed = self._plan.known if side is Side.FOUND else ()
            investigator.triage.bugs = [*listed, *task.findings[side]]
        self._batches_in_a_row = self._batches_in_a_row + 1 if isinstance(task, Batch) else 0
        if self._batches_in_a_row and not self._batches_in_a_row % _QUIET_BATCHES:
            for investigator in self._sides.values():
                investigator.triage.tools.rest_others()
        try:
            if isinstance(task, Batch):
                return self._batch(task)
            return self._sides[task.side].investigate(task.failure, task.is_hurried)
        finally:
            self._check_surroundings()

    def _check_surroundings(self) -> None:
        """A tool that is being replaced, or that cannot write, fails in ways that are no findings."""
        host, scratch = socket.gethostname(), tempfile.gettempdir()
        if shutil.disk_usage(scratch).free < _LEAST_FREE_BYTES:
            raise UserError(f"the disk of {scratch} on {host} is full; free some space, and run the same command")
        for contents in self._contents:
            contents.check()

    def _compiled(self, drawn: Drawn) -> _Compiled | None:
        """None for a mutant of a seed that is not valid IR."""
        tools, case, is_mutant = self._tools, drawn.case, drawn.is_mutant
        tools.compiler.take_edges()
        try:
            result = compile_case(tools, case, _FIRST_SECONDS, is_valid=drawn.expectation is not None)
        except InvalidIR:
            if is_mutant:
                return None
            raise
        edges = tools.compiler.take_edges()
        differs = tools.baseline is not None and _code(compile_case(tools.baseline, case)) != _code(result)
        nearness = aim.nearness(edges, differs) if (aim := self._plan.request.aim) else 0.0
        return _Compiled(drawn, result, edges, differs, nearness)

    def _is_worth_running(self, one: _Compiled, number: int, batch: Batch) -> bool:
        """Running costs several compiles. Where the point is new code or a patch, only a sample of the rest runs."""
        if self._plan.guide == "forms" or one.result.verdict is not Verdict.OK or one.nearness >= ON_TARGET:
            return True
        is_sampled = not (batch.parents or self._plan.request.aim) or number % _SAMPLED == 0
        return is_sampled or bool(batch.reach.news(one.edges, True))

    def _if_defined(self, one: _Compiled) -> _Compiled | None:
        """A mutant may break a promise that it has gained, and then even a crash is no bug."""
        if not one.drawn.is_mutant:
            return one
        try:
            known = interpret(one.drawn.case, self._tools.release, most_steps=_MUTANT_STEPS)
        except Stop:
            return None
        return one._replace(drawn=one.drawn._replace(expectation=known))

    def _judged(self, kept: Sequence[_Compiled]) -> Iterator[tuple[_Compiled, Result]]:
        to_run, others = ([one for one in kept if one.drawn.is_only_compiled is wanted] for wanted in (False, True))
        cases = [(one.drawn.case, one.drawn.expectation) for one in to_run]
        variants = {at for at, one in enumerate(to_run) if one.drawn.is_variant}
        results = judge_compiled(self._tools.screening(), cases, [one.result for one in to_run], variants)
        for one, result in zip(to_run, results, strict=True):
            is_too_new = result.verdict is Verdict.INVALID_OUTPUT and NEEDS_ANOTHER_TARGET.search(result.detail)
            lacked = is_too_new and self._profile.support.mistaken_in(one.drawn.case)
            yield one, Result(Verdict.UNSUPPORTED, f"the processor lacks {lacked}") if lacked else result
        validated = validate_all(self._tools, [one.drawn.case for one in others], [one.result for one in others])
        for one, result in zip(others, validated, strict=True):
            unrun = replace(result, verdict=Verdict.INCONCLUSIVE, signature=_ONLY_COMPILED, compile_only=True)
            yield one, unrun if result.verdict is Verdict.OK else result

    def _batch(self, batch: Batch) -> Results:
        """Stage by stage. LLVM is half again as slow if other work has had the processor's caches."""
        answer = Results()
        compiled = list(filter(None, map(self._compiled, list(self._drawer.kernels(batch, answer)))))
        kept = [one for number, one in enumerate(compiled) if self._is_worth_running(one, number, batch)]
        kept = list(filter(None, map(self._if_defined, kept)))
        answer.screened = len(compiled) - len(kept)
        variants = [variant for one in kept if (variant := self._drawer.variant(one.drawn, one.result, batch))]
        kept += filter(None, map(self._compiled, variants))
        answer.work = sum(KERNEL_WORK + one.drawn.case.size for one in (*compiled, *kept)) // 2
        for one, result in self._judged(kept):
            self._note(one, result, answer)
            edges = _as_edges(one.drawn.case, result) if self._plan.guide == "forms" else one.edges
            if seed := self._as_seed(one._replace(edges=edges), result, batch):
                answer.seeds.append((seed, edges))
        answer.left_out += self._profile.support.lacks()
        return answer

    def _as_seed(self, one: _Compiled, result: Result, batch: Batch) -> Seed | None:
        """Other bytes in an enumerated recipe could name a call that the processor lacks, so only its IR is kept."""
        drawn, is_compared = one.drawn, result.verdict in (Verdict.OK, Verdict.WRONG_CODE)
        recipe = drawn.generated.recipe if drawn.generated and not (drawn.profile or drawn.is_variant) else None
        if drawn.is_only_compiled or (drawn.case.target.is_shader and not recipe):
            return None
        if self._plan.guide == "forms" and result.verdict is not Verdict.OK:
            return None
        is_aimed = self._plan.request.aim and (one.nearness >= ON_TARGET or (is_compared and not one.edges))
        if not batch.reach.news(one.edges, is_compared) and not is_aimed:
            return None
        text, shows_much = drawn.case.text(self._tools.release), _shows_much(result, drawn.expectation)
        return Seed(packed(text), recipe, is_compared, one.nearness, drawn.case.size, drawn.founder, shows_much)

    def _explained(self, drawn: Drawn, side: Side, case: Case, result: Result) -> list[Explanation]:
        """If triage itself goes wrong, the failure is kept for an investigation, which reports such an error."""
        try:
            return list(self._failures(drawn, side, case, result))
        except Exception as error:
            if not result.verdict.is_finding or (
                isinstance(error, OSError | UserError) and not isinstance(error, InvalidIR)
            ):
                raise
            return [Explanation([], [self._sides[side].triage.failure(case, result)])]

    def _failures(self, drawn: Drawn, side: Side, case: Case, result: Result) -> Iterator[Explanation]:
        triage, generated, profile = self._sides[side].triage, drawn.generated, drawn.profile
        failing = [(case, result, generated.recipe if generated else None)]
        if generated and profile and result.verdict is not Verdict.OK:
            tools = triage.tools.on(result.device).screening(result)

            def judged(recipes: Sequence[Recipe]) -> list[Judged]:
                parts = [generate(one, profile, self._sides[Side.FOUND].triage.steering(one)) for one in recipes]
                parts = [one.with_codegen(case.codegen) for one in parts]
                results = judge_all(tools.quick(), [(one.case, one.expectation) for one in parts])
                return list(zip(parts, results, strict=True))

            cut: list[tuple[Case, Result, Recipe | None]] = [
                (part.case, judge(tools, part.case) if own.verdict is Verdict.CRASH else own, part.recipe)
                for part, own in culprits((replace(generated, case=case), result), judged)
            ]
            if any(own.verdict.is_finding for _, own, _ in cut):  # A crash may not come again.
                failing = cut
        for one in failing:
            if one[1].verdict.is_finding:
                hits, failures = triage.explain(*one)
                family = drawn.family or (generated.recipe.family if generated else MIXED)
                yield Explanation(hits, [replace(failure, family=family) for failure in failures])

    def _note(self, compiled: _Compiled, on_first: Result, answer: Results) -> None:
        tools, drawn = self._tools, compiled.drawn
        failing = first_failing(tools, on_first, drawn.others) if on_first.verdict is Verdict.OK else None
        case, result = failing or (drawn.case, on_first)
        outcome = Outcome.of_case(case, drawn.expectation, result, tools.release)
        outcome = replace(outcome, differs=compiled.differs, is_variant=drawn.is_variant)
        judged = {Side.FOUND: result}
        if tools.baseline and compiled.differs and result.verdict is Verdict.OK:
            judged[Side.FIXED] = judge(tools.baseline.on(result.device), case, drawn.expectation)
        for side, one in judged.items():
            answer.explanations += [(side, found) for found in self._explained(drawn, side, case, one)]
        if drawn.generated and drawn.steering and not drawn.is_variant:
            outcome = outcome.with_origin(drawn.generated, drawn.steering)
        answer.outcomes.append(replace(outcome, family=drawn.family or outcome.family))
        answer.doubtful += [case.text(tools.release)] if _is_doubtful(result) else []
