"""Draws the kernels of a batch from its source, and their variants."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fuzz.campaign.breeding import Breeder, bred_recipe, halved_recipe
from fuzz.campaign.corpus import Inputs, mutants
from fuzz.campaign.feedback import choose
from fuzz.campaign.plan import Plan
from fuzz.campaign.scheduling import Source
from fuzz.campaign.seeds import SMALL, Seed
from fuzz.campaign.tasks import Batch, Results
from fuzz.triage.steering import Steering
from fuzz.triage.triage import Triage
from generators.build import Generated
from generators.enumeration.kernels import kernels_at
from generators.recipe import ENUMERATED, MIXED, MUTATED, Profile, Recipe, seeded_recipe
from generators.variants import variant_of
from oracles.reference import Expectation
from oracles.verdict import Result, Verdict
from warpsmith.case import Case

_RECIPE_SHARE = 0.2  # Of the mutants of a seed that has a recipe. The others are changes to its IR.
_HALVED_SHARE = 0.4  # Of those of a large seed at the aim.
_VARIED_SHARE, _VARIED_SHARE_OF_ENUMERATED = 0.2, 0.5  # Most of an enumerated kernel's cost is the reference's.


class Drawn(NamedTuple):
    case: Case
    expectation: Expectation | None
    generated: Generated | None = None  # A mutant has neither of these two.
    steering: Steering | None = None
    others: Sequence[Inputs] = ()  # A mutant with other arguments.
    is_mutant: bool = False  # Of a seed's IR.
    founder: int = 0
    family: str = ""  # Where its recipe does not say where it came from.
    profile: Profile | None = None  # Of an enumerated kernel.
    is_only_compiled: bool = False
    is_variant: bool = False  # The case has other options than it was generated with.


class Drawer:
    def __init__(self, plan: Plan, triage: Triage) -> None:
        self._plan, self._triage, self._profile = plan, triage, triage.profile
        self._breeder = Breeder(triage.tools, triage.profile, bool(plan.request.flags.arch or plan.request.flags.ptx))

    def kernels(self, batch: Batch, answer: Results) -> Iterator[Drawn]:
        if batch.places:
            return self._enumerated(batch, answer)
        chosen = (self._recipe(index, batch) for index in batch.indices)
        if batch.source is not None:
            return (
                Drawn(*first, others=others, family=MUTATED)
                for first, *others in mutants(self._triage.tools, batch.source, chosen)
            )
        if batch.parents:
            pairs = zip(batch.indices, itertools.cycle(batch.parents))
            return (
                self._bred(index, one, batch.parents)._replace(founder=one.founder, family=MUTATED)
                for index, one in pairs
            )
        return (self._generated(*one)._replace(founder=index) for index, one in zip(batch.indices, chosen, strict=True))

    def variant(self, drawn: Drawn, compiled: Result, batch: Batch) -> Drawn | None:
        """For some kernels that compile, and for all that GlobalISel declines. None has a shape to steer around."""
        if not (generated := drawn.generated) or self._plan.request.aim:
            return None
        source = random.Random(generated.recipe.header)
        share = _VARIED_SHARE_OF_ENUMERATED if drawn.profile else _VARIED_SHARE
        can_fall_back = drawn.case.codegen.global_isel and self._profile.isel is None
        is_declined = compiled.verdict is Verdict.UNSUPPORTED and can_fall_back
        if not is_declined and (compiled.verdict is not Verdict.OK or source.random() >= share):
            return None
        arch = random.Random(f"variant {self._plan.seed} {batch.indices.start}").choice([*self._profile.architectures])
        if not (case := variant_of(generated, self._profile, arch, source)):
            return None
        return (
            drawn._replace(case=case, is_variant=True)
            if self._triage.steering(generated.recipe)(case) is case
            else None
        )

    def _recipe(self, index: int, batch: Batch) -> tuple[Recipe, Profile]:
        plan = self._plan
        if plan.request.families:
            from generators.drawing import drawn_recipe  # noqa: PLC0415 (Hypothesis is slow to import)

            families = [one for one in plan.request.families if Source.of(one) is Source.RANDOM] or [MIXED]
            return drawn_recipe(plan.seed, index, families[index % len(families)]), self._profile
        return choose(self._profile, plan.seed, index, batch.weights, plan.request.focus)

    def _generated(self, recipe: Recipe, profile: Profile) -> Drawn:
        steering = self._triage.steering(recipe)
        generated = self._triage.generate(recipe, profile, steering)
        return Drawn(generated.case, generated.expectation, generated, steering)

    def _bred(self, index: int, parent: Seed, parents: Sequence[Seed]) -> Drawn:
        source, profile = random.Random(f"bred {self._plan.seed} {index}"), self._profile
        if parent.recipe and parent.tier and parent.size > SMALL and source.random() < _HALVED_SHARE:
            return self._generated(halved_recipe(parent.recipe, source), profile)
        # A changed shader could easily be one that no front end emits.
        if parent.recipe and (profile.target.is_shader or source.random() < _RECIPE_SHARE):
            recipes = [one.recipe for one in parents if one.recipe]
            return self._generated(bred_recipe(parent.recipe, recipes, source), profile)
        steering = self._triage.steering(seeded_recipe(self._plan.seed, index))
        return Drawn(steering(self._breeder.mutant(parent, source)), None, is_mutant=True)

    def _enumerated(self, batch: Batch, answer: Results) -> Iterator[Drawn]:
        for index, place in zip(batch.indices, batch.places, strict=False):
            kernels = kernels_at(place, self._plan.seed, self._profile)
            answer.left_out += kernels.left_out
            yield from (self._generated(*one)._replace(founder=index, profile=one[1]) for one in kernels.to_run)
            yield from (Drawn(case, None, family=ENUMERATED, is_only_compiled=True) for case in kernels.to_compile)
