"""Kernels for the instruction forms that no probe has: memory, calls, control flow and what a whole warp does."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace

from fuzz.triage.triage import Triage
from generators.build import Generated
from generators.enumeration.kernels import Place, kernels_at
from generators.features import features_for
from generators.recipe import Recipe, seeded_recipe
from generators.snippets.sections import sections_of
from oracles.comparison import job_of
from oracles.executor import Job
from oracles.hardware import probes
from oracles.judge import build_all
from oracles.ptx.language import Ptx
from oracles.verdict import Verdict
from warpsmith.backends.targets import NVPTX

_FEW_RECORDS = 3  # So that a kernel is small enough for the record.
_MIXED_EVERY = 4


def _of_feature(family: str, name: str, seed: int) -> Iterator[Recipe]:
    for index in itertools.count():
        recipe = seeded_recipe(seed, index, family)
        yield replace(recipe, records=recipe.records[:_FEW_RECORDS], favoured=(name,))


def _of_section(triage: Triage, name: str, arch: str, seed: int) -> Iterator[Recipe]:
    for kernel in itertools.cycle(range(sections_of(NVPTX)[name].kernels)):
        yield from (recipe for recipe, _ in kernels_at(Place(name, kernel), seed, triage.profile.on(arch)).to_run)


def _jobs(triage: Triage, kernels: Iterator[Generated]) -> Iterator[Job]:
    for generated in kernels:
        (built,) = build_all(triage.tools, [generated.case])
        if built.verdict is Verdict.OK:
            yield job_of(generated.case, built.artifact, generated.expectation)


def varied_jobs(triage: Triage, arch: str, seed: int) -> Iterator[Job]:
    """The generator's features take turns, and each goes on while it gives new forms. It does not end."""
    profile, seen = triage.profile.on(arch), set(probes.candidates())
    recipes = [_of_feature(one.family, one.name, seed) for one in features_for(NVPTX)[::-1]]
    recipes += [_of_section(triage, name, arch, seed) for name in ("atomics", "accesses")]
    sources = [_jobs(triage, (triage.generate(recipe, profile) for recipe in one)) for one in recipes]
    mixed = _jobs(triage, (triage.generate(seeded_recipe(seed + 1, index)) for index in itertools.count()))
    for turn, source in enumerate(itertools.cycle(sources)):
        if turn % _MIXED_EVERY == 0:
            yield next(mixed)
        for job in source:
            yield job
            if seen.issuperset(forms := Ptx().forms(job.artifact)):
                break
            seen.update(forms)
